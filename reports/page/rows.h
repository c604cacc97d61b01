/* A row is all that the page can tell about a sample but its time and value: its stack, thread,
 * state, type and site. The measures share the rows, and the tree of their stacks. */
#ifndef REPORTS_PAGE_ROWS_H
#define REPORTS_PAGE_ROWS_H

#include "reports/common/report.h"
#include "reports/page/columns.h"
#include "reports/page/names.h"

enum {
    FRAME_FUNCTION,
    FRAME_FILE,
    FRAME_LINE
};

struct page_rows {
    const struct profile *profile;
    const struct report_options *options;
    struct page_names names;
    struct columns frames; /* source lines, in the columns above */
    struct columns nodes;  /* the tree of frames; node 0 is its root */
    struct columns sites, rows;
    struct measure stacks;           /* beside the rows, cut as their measure shows them */
    struct map known[MEASURE_COUNT]; /* a stack and a context, to the row + 1 */
    uint32_t *stack_nodes;           /* by stack: the node + 1, or 0 when not yet placed */
    ARRAY(uint32_t) path;            /* scratch */
    bool failed;                     /* memory ran out */
};

/* False when memory ran out. Free the rows whatever the result. */
bool page_rows_init(struct page_rows *rows, const struct profile *profile,
                    const struct report_options *options);
void page_rows_free(struct page_rows *rows);

/* A failure gives 0, and shows in page_rows_write. */
uint32_t page_row(struct page_rows *rows, enum measure_kind kind, uint32_t stack, uint32_t context);
uint32_t page_site(struct page_rows *rows, enum measure_kind kind, uint32_t stack);

/* Writes the tables, as members of the open object. */
bool page_rows_write(struct page_rows *rows, struct json *json);

#endif

/* The HTML report: page/index.html, with the files that it refers to and the data put inline. */
#include <string.h>

#include "base/common.h"
#include "base/text.h"
#include "reports/common/report.h"
#include "reports/page/data.h"

/* The assembler finds the files on the compiler's include path. */
#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"reports/page/web/" file "\"\n"           \
            ".byte 0\n.popsection");                                                               \
    extern const char symbol[] __attribute__((visibility("hidden")))

// clang-format off
#define EACH_SCRIPT(X) \
    X(text) X(columns) X(state) X(recording) X(live) X(sites) X(totals) X(stacks) X(query) \
    X(overview) X(lanes) X(timeline) X(controls) X(flame) X(pointer) X(functions) X(details) \
    X(chart) X(memory) X(type_table) X(retention) X(main)
// clang-format on
#define EMBED_SCRIPT(name) EMBED(page_##name##_js, #name ".js");
#define SCRIPT_ROW(name) {"<script src=\"" #name ".js\"></script>\n", "script", page_##name##_js},

EMBED(page_index_html, "index.html");
EMBED(page_style_css, "style.css");
EACH_SCRIPT(EMBED_SCRIPT)

struct inclusion {
    const char *line, *tag, *content;
};

static const struct inclusion inclusions[] = {
    {"<link rel=\"stylesheet\" href=\"style.css\">\n", "style", page_style_css},
    EACH_SCRIPT(SCRIPT_ROW)};

static bool write_line(const struct report *report, const char *line, size_t length)
{
    if (starts_with(line, "<!-- data -->\n"))
        return page_data_write(report);
    for (const struct inclusion *row = inclusions; row < inclusions + COUNT_OF(inclusions); row++)
        if (starts_with(line, row->line)) {
            fprintf(report->out, "<%s>\n%s</%s>\n", row->tag, row->content, row->tag);
            return true;
        }
    fprintf(report->out, "%.*s\n", (int)length, line);
    return true;
}

static bool write_page(const struct report *report)
{
    for (const char *line = page_index_html; *line;) {
        size_t length = strcspn(line, "\n");
        if (!write_line(report, line, length))
            return false;
        line += length + (line[length] == '\n');
    }
    return true;
}

const struct exporter html_exporter = {.name = "html",
                                       .extensions = ".html .htm",
                                       .needs_events = true,
                                       .wanted_parts = 1U << PART_HEAP,
                                       .write = write_page};

/* Reads what the collector has pushed for marking. Hooking GC_push_all would not do, since
 * compilers copy it into its callers. All of this is for the collecting thread, as it pushes roots.
 */
#ifndef GCPROF_HEAP_MARK_STACK_H
#define GCPROF_HEAP_MARK_STACK_H

#include "gcprof/binding/functions.h"

/* The layout of struct GC_ms_entry. */
struct mark_entry {
    GC_word start, descriptor;
};

/* Three neighbours in the data of every version. `top` is the last entry in use. */
struct mark_stack {
    struct mark_entry *bottom, *limit, *top;
};

/* Searches that stretch of the collector's data, once. NULL when it is not there. */
const volatile struct mark_stack *mark_stack_find(GC_word data_start, GC_word data_end);

#endif

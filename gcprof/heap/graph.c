#include "gcprof/heap/graph.h"

#include "gcprof/heap/holders.h"
#include "gcprof/heap/index.h"
#include "gcprof/heap/output.h"
#include "gcprof/heap/pointers.h"
#include "gcprof/heap/root_scan.h"
#include "gcprof/heap/suspects.h"
#include "gcprof/heap/types.h"

void graph_write(const struct roots *roots, int fd)
{
    struct heap_index index;
    output_open(fd);
    heap_index_build(&index);
    pointers_prepare(&index, roots);
    types_prepare(&index);
    suspects_prepare(roots);
    holders_describe(&index);
    for (struct object object = {0}; heap_index_next(&index, &object);) {
        output_begin_object(&object);
        pointers_scan(&object);
        output_end_object();
        types_note(&object);
    }
    unsigned gaps = types_write(&index);
    root_scan(&index, roots);
    output_close(&(struct transfer_header){.is_complete = true,
                                           .objects = index.objects,
                                           .marked_bytes = index.marked_bytes,
                                           .gaps = gaps | roots->gaps | pointers_gaps()});
}

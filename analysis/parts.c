#include "analysis/parts.h"

extern const struct part_loader live_loader;
extern const struct part_loader heap_loader;
extern const struct part_loader calls_loader;
extern const struct part_loader lines_loader;
extern const struct part_loader gc_loader;
extern const struct part_loader malloc_loader;
extern const struct part_loader resident_loader;

const struct part_loader *const part_loaders[PART_COUNT] = {
    [PART_LIVE] = &live_loader,         [PART_HEAP] = &heap_loader, [PART_CALLS] = &calls_loader,
    [PART_LINES] = &lines_loader,       [PART_GC] = &gc_loader,     [PART_MALLOC] = &malloc_loader,
    [PART_RESIDENT] = &resident_loader,
};

#include "analysis/heap/graph.h"

#include <sys/mman.h>
#include <unistd.h>

void prefer_huge_pages(void *memory, size_t size)
{
    const size_t worthwhile_bytes = 4 << 20;
    size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
    if (memory && size >= worthwhile_bytes)
        madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
}

void *node_array(size_t count, size_t item_size)
{
    void *memory = calloc(count, item_size);
    prefer_huge_pages(memory, count * item_size);
    return memory;
}

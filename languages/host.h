/* What our own plugins share. Like them, it uses only the public API. */
#ifndef LANGUAGES_HOST_H
#define LANGUAGES_HOST_H

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "include/rtprof/plugin.h"

enum {
    HOST_PAGE_BYTES = 4096,
    HOST_NAME_BYTES = 256,
};

struct range {
    uintptr_t start, end;
};

static inline bool range_holds(struct range range, uintptr_t address)
{
    return address - range.start < range.end - range.start;
}

/* Zeroed memory, or NULL. The collector would scan a plugin's static data at every collection, and
 * keep whatever its words seem to point at. */
static inline void *map_table(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

/* Saves asking the kernel about the same page again. A zeroed one knows nothing. */
struct page_check {
    uintptr_t page;
};

static inline bool can_read(struct page_check *check, const void *start, size_t size)
{
    uintptr_t last = ((uintptr_t)start + size - 1) / HOST_PAGE_BYTES;
    for (uintptr_t page = (uintptr_t)start / HOST_PAGE_BYTES; page <= last; page++) {
        if (!page || (page != check->page && !rtprof_is_readable(page * HOST_PAGE_BYTES)))
            return false;
        check->page = page;
    }
    return (uintptr_t)start + size > (uintptr_t)start;
}

/* For memory that the walked thread may unmap: from another thread, a check is stale at once. */
static inline bool read_from_thread(const struct rtprof_walk *walk, struct page_check *check,
                                    void *to, const void *from, size_t size)
{
    if (!walk->is_own_thread)
        return rtprof_copy_memory(to, from, size);
    if (!can_read(check, from, size))
        return false;
    memcpy(to, from, size);
    return true;
}

/* A remembered value. `check` is the key xor the value, so one torn by two writers matches nothing.
 * Whoever reads a value also sees what it stands for, such as a frame's definition. */
struct memo {
    _Atomic uint64_t check, value;
};

static inline uint64_t scramble(uint64_t key)
{
    key *= UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 40;
}

static inline bool memo_read(const struct memo *memo, uint64_t key, uint64_t *value)
{
    *value = atomic_load_explicit(&memo->value, memory_order_acquire);
    return (atomic_load_explicit(&memo->check, memory_order_relaxed) ^ *value) == key;
}

static inline void memo_write(struct memo *memo, uint64_t key, uint64_t value)
{
    atomic_store_explicit(&memo->value, value, memory_order_release);
    atomic_store_explicit(&memo->check, key ^ value, memory_order_relaxed);
}

/* The file name of the module that holds `address`, without its directory. */
static inline const char *module_name(void *address)
{
    struct dl_find_object module;
    const char *path = _dl_find_object(address, &module) == 0 ? module.dlfo_link_map->l_name : "";
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : *path ? path : "the program itself";
}

/* Both runtimes keep text as Latin-1 or as UTF-32. What does not fit is cut. */
static inline void text_to_utf8(const void *characters, size_t length, bool is_wide,
                                char text[HOST_NAME_BYTES])
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t used = 0;
    for (size_t i = 0; i < length && used + 5 <= HOST_NAME_BYTES; i++) {
        uint32_t code =
            is_wide ? ((const uint32_t *)characters)[i] : ((const uint8_t *)characters)[i];
        int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        text[used++] = (char)(leads[trailing] | code >> 6 * trailing);
        while (trailing-- > 0)
            text[used++] = (char)(0x80 | (code >> 6 * trailing & 0x3f));
    }
    text[used] = '\0';
}

#endif

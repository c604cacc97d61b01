/* What tells one build of a module from another, where it has no build id. Signal-safe. */
#ifndef PROTOCOL_MODULE_MARKS_H
#define PROTOCOL_MODULE_MARKS_H

#include <stddef.h>
#include <sys/stat.h>

#include "base/common.h"

/* Of the ELF header and the program headers, which are the same in memory as in the file. */
static inline uint64_t hash_of_headers(const void *bytes, size_t size)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = mix_bits(hash + ((const uint8_t *)bytes)[i] + 1);
    return hash;
}

/* Changes when the file is written or replaced, but not when it is renamed or deleted. */
static inline uint64_t stamp_of_file(const struct stat *status)
{
    return mix_bits(mix_bits(timespec_ns(status->st_mtim)) + (uint64_t)status->st_size);
}

#endif

/* Memory that the agent shares with the recorder. Its size is sealed, since the recorder would
 * fault if the host shrank it. Nothing here allocates. */
#ifndef PROTOCOL_SEALED_MEMORY_H
#define PROTOCOL_SEALED_MEMORY_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* It counts against `ulimit -f`, and passing that would kill the host with SIGXFSZ. */
static inline uint64_t sealed_memory_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

/* A descriptor, or -1 with errno set. */
static inline int sealed_memory_create(const char *name, uint64_t size)
{
    if (size > sealed_memory_limit()) {
        errno = EFBIG;
        return -1;
    }
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || (ftruncate(fd, (off_t)size) == 0 &&
                   fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0))
        return fd;
    close(fd);
    return -1;
}

/* Maps it for writing, over `previous` unless that is NULL, so that a thread which is still
 * writing there cannot fault. NULL on failure. */
static inline void *sealed_memory_map(int fd, size_t size, void *previous)
{
    void *memory = mmap(previous, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (previous ? MAP_FIXED : 0), fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* 0 unless it is sealed. */
static inline uint64_t sealed_memory_size(int fd)
{
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0)
        return 0;
    return (uint64_t)status.st_size;
}

#endif

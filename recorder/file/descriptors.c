#include "recorder/file/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/common.h"

uint64_t descriptors_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : 0;
}

void descriptors_raise_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int descriptor_keep_if_plenty(int fd)
{
    /* The kernel gives out the lowest number that is free. */
    if (fd < 0 || (uint64_t)fd < descriptors_limit() / 2)
        return fd;
    close(fd);
    return -1;
}

bool spare_descriptors_hold(struct spare_descriptors *spares, int any_fd)
{
    for (int fd;
         spares->count < COUNT_OF(spares->fds) && (fd = fcntl(any_fd, F_DUPFD_CLOEXEC, 0)) >= 0;)
        spares->fds[spares->count++] = fd;
    return spares->count == COUNT_OF(spares->fds);
}

void spare_descriptors_release(struct spare_descriptors *spares)
{
    while (spares->count)
        close(spares->fds[--spares->count]);
}

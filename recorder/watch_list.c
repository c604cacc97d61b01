#include "recorder/watch_list.h"

#include <errno.h>

#include "base/common.h"

void watch_list_clear(struct watch_list *list)
{
    list->entries.count = list->next = 0;
}

void watch_list_add(struct watch_list *list, int fd)
{
    if (fd >= 0)
        (void)ARRAY_PUSH(&list->entries, (struct pollfd){.fd = fd, .events = POLLIN});
}

void watch_list_wait(struct watch_list *list, uint64_t timeout_ns)
{
    struct timespec timeout = timespec_of(timeout_ns);
    if (ppoll(list->entries.items, list->entries.count, &timeout, NULL) >= 0 || errno == EINTR)
        return;
    /* The list is longer than the limit on descriptors now is, or the kernel has no memory for it.
     */
    nanosleep(&timeout, NULL);
    ARRAY_EACH(entry, &list->entries)
        poll(entry, 1, 0);
}

bool watch_list_is_ready(struct watch_list *list, int fd)
{
    return list->next < list->entries.count && list->entries.items[list->next].fd == fd &&
           list->entries.items[list->next++].revents;
}

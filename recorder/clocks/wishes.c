#include "recorder/clocks/wishes.h"

#include <errno.h>
#include <unistd.h>

#include "base/common.h"
#include "recorder/clocks/perf_event.h"
#include "recorder/clocks/tasks.h"

/* Shorter periods would leave a thread no time of its own. */
static const uint64_t shortest_period_ns = NS_PER_SECOND / MAX_HZ / 2;

struct granted_clocks {
    uint32_t changes_served;
    struct granted_clock {
        uint64_t wish; /* 0 when there is none */
        int fd;        /* -1 when it was denied */
    } clocks[MAX_CLOCK_WISHES];
};

static void withdraw(struct granted_clock *clock)
{
    if (clock->wish && clock->fd >= 0)
        close(clock->fd);
    clock->wish = 0;
}

/* The ring is looked for after the event is opened: an exec before that has unmapped it, and a
 * later one ends the event. So no other program gets the signals. */
static int grant(struct image *image, uint64_t wish)
{
    const struct ring *ring = &image->reader.ring;
    pid_t tid = task_find(image->pid, CLOCK_WISH_TID(wish));
    if (!tid || CLOCK_WISH_PERIOD_NS(wish) < shortest_period_ns)
        return -1;
    errno = 0;
    int fd = perf_event_prepare(tid, CLOCK_WISH_PERIOD_NS(wish), ring->header->clocks.parity % 2);
    if (fd < 0) {
        ring->header->counters[COUNTER_PERF_DENIED] += errno != ESRCH;
        return -1;
    }
    if (task_has_mapping(tid, ring->header->clocks.ring_address,
                         RING_HEADER_BYTES + ring->capacity) &&
        perf_event_enable(fd))
        return fd;
    close(fd);
    return -1;
}

void clock_wishes_serve(struct image *image)
{
    struct clock_mailbox *mailbox = &image->reader.ring.header->clocks;
    struct granted_clocks *granted = image->extensions[RECORDS_CLOCKS];
    uint32_t changes = mailbox->changes;
    if (changes == (granted ? granted->changes_served : 0))
        return;
    if (!granted)
        image->extensions[RECORDS_CLOCKS] = granted = calloc(1, sizeof *granted);
    for (size_t i = 0; granted && i < MAX_CLOCK_WISHES; i++) {
        uint64_t wish = mailbox->wishes[i];
        if (wish == granted->clocks[i].wish)
            continue;
        withdraw(&granted->clocks[i]);
        if (wish)
            granted->clocks[i] = (struct granted_clock){wish, grant(image, wish)};
    }
    if (granted)
        granted->changes_served = changes;
    mailbox->changes_served = changes;
}

static void on_image_end(struct image *image)
{
    struct granted_clocks *granted = image->extensions[RECORDS_CLOCKS];
    for (size_t i = 0; granted && i < MAX_CLOCK_WISHES; i++)
        withdraw(&granted->clocks[i]);
    free(granted);
}

const struct recorder_extension clock_recorder = {.on_image_end = on_image_end};

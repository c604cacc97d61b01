#include "recorder/stand_in.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "base/signal_mask.h"
#include "recorder/clocks/wishes.h"
#include "recorder/image/backlog.h"

/* futex_waitv, which came with Linux 5.16 and is missing from older headers. */
enum {
    WAIT_FOR_FUTEXES = 449,
    FUTEX_OF_32_BITS = 2,
    MAX_FUTEXES = 128
};

struct doorbell {
    uint64_t value, address;
    uint32_t flags, reserved;
};

/* Between looks at rings whose doorbells cannot be waited for. */
static const uint64_t pause_ns = 40 * NS_PER_MS;

static struct doorbell doorbell_at(const _Atomic uint32_t *word)
{
    return (struct doorbell){*word, (uintptr_t)word, FUTEX_OF_32_BITS, 0};
}

/* Each bell is read before its ring, so that a later call is not missed. Returns how many bells
 * there are, which may be more than fit. */
static size_t look_at_rings(struct stand_in *stand_in, struct doorbell bells[MAX_FUTEXES])
{
    struct recorder *recorder = stand_in->recorder;
    size_t count = 0;
    bells[count++] = doorbell_at(&stand_in->doorbell);
    pthread_mutex_lock(&recorder->rings_lock);
    ARRAY_EACH(image, &recorder->images) {
        if (count < MAX_FUTEXES)
            bells[count] = doorbell_at(&(*image)->reader.ring.header->doorbell);
        count++;
        clock_wishes_serve(*image);
        backlog_relieve_ring(*image);
    }
    pthread_mutex_unlock(&recorder->rings_lock);
    return count;
}

static void *run(void *stand_in)
{
    for (;;) {
        struct doorbell bells[MAX_FUTEXES];
        size_t count = look_at_rings(stand_in, bells);
        /* The kernel refuses too many before it reads any. EFAULT is a ring that has just gone. */
        if (syscall(WAIT_FOR_FUTEXES, bells, count, 0, NULL, 0) < 0 && errno != EAGAIN &&
            errno != EFAULT) {
            struct timespec pause = timespec_of(pause_ns);
            nanosleep(&pause, NULL);
        }
    }
    return NULL;
}

static void start_thread(struct stand_in *stand_in, struct recorder *recorder)
{
    pthread_t thread;
    stand_in->recorder = recorder;
    sigset_t previous = block_all_signals();
    if (pthread_create(&thread, NULL, run, stand_in) != 0)
        stand_in->recorder = NULL;
    restore_signals(&previous);
}

void stand_in_watch_rings(struct stand_in *stand_in, struct recorder *recorder)
{
    if (!stand_in->recorder)
        start_thread(stand_in, recorder);
    stand_in->doorbell++;
    syscall(SYS_futex, &stand_in->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* How threads ask the recorder for perf events. The recorder owns them, so that the host holds no
 * descriptor and its seccomp filter sees no such call. A thread writes its wish and rings the
 * ring's doorbell; it learns of the event only by its signals. */
#ifndef PROTOCOL_CLOCK_MAILBOX_H
#define PROTOCOL_CLOCK_MAILBOX_H

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>

/* Ignored by default and never queued, so one that is pending across exec or stop is harmless. */
#define CLOCK_SIGNAL SIGURG
/* The timers' signal value, plus the recording's slot. */
#define CLOCK_TIMER_TAG 0x72747000

enum {
    MAX_CLOCK_WISHES = 256
};

/* The thread as its own namespace numbers it, and nanoseconds of user time between signals. */
#define CLOCK_WISH(tid, period_ns) ((uint64_t)(tid) << 32 | (uint32_t)(period_ns))
#define CLOCK_WISH_TID(wish) ((int32_t)((wish) >> 32))
#define CLOCK_WISH_PERIOD_NS(wish) ((uint32_t)(wish))

struct clock_mailbox {
    _Atomic uint32_t changes;
    _Atomic uint32_t changes_served; /* by the recorder */
    /* Where the ring is mapped. While it is, the process has not become another program. */
    uint64_t ring_address;
    /* Signals carry the event's descriptor. Its lowest bit is this, which tells recorders apart. */
    uint32_t parity;
    _Atomic uint64_t wishes[MAX_CLOCK_WISHES]; /* 0 when free */
};

#endif

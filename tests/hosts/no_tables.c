/* Calls each function of no_tables.S from a function of its own, just after other calls. */
#include "host.h"

typedef void counting(long count);
counting counts_in_bp, aligns_its_stack, saves_by_moves, keeps_sp_elsewhere;
void leaves_traces(void);

static counting *volatile pointer = counts_in_bp;

SITE void earlier(void)
{
    volatile char unused[64];
    unused[0] = 0;
    leaves_traces();
    KEEP(unused[0]);
}

SITE void jumps(long count)
{
    keeps_sp_elsewhere(count);
}

#define CALLER(name, callee)                                                                       \
    SITE void name(void)                                                                           \
    {                                                                                              \
        for (double end = thread_seconds() + 0.1; thread_seconds() < end;) {                       \
            earlier();                                                                             \
            (callee)(1000000);                                                                     \
        }                                                                                          \
    }

CALLER(calls_counts_in_bp, counts_in_bp)
CALLER(calls_aligns_its_stack, aligns_its_stack)
CALLER(calls_saves_by_moves, saves_by_moves)
CALLER(calls_keeps_sp_elsewhere, keeps_sp_elsewhere)
CALLER(calls_by_pointer, *pointer)
CALLER(calls_by_tail_call, jumps)

int main(void)
{
    calls_counts_in_bp();
    calls_aligns_its_stack();
    calls_saves_by_moves();
    calls_keeps_sp_elsewhere();
    calls_by_pointer();
    calls_by_tail_call();
    return 0;
}

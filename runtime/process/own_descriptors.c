#include "runtime/process/own_descriptors.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/signal_mask.h"
#include "runtime/handler/state.h"

enum {
    STACK_BYTES = 128 << 10
};

struct errand {
    void (*function)(void *);
    void *argument;
    bool is_done;
};

/* Not unshare and closefrom: without close_range, that one reads the main thread's table, which
 * never empties, and so never returns. */
bool own_descriptors_take(void)
{
    return close_range(0, ~0U, CLOSE_RANGE_UNSHARE) == 0;
}

static int run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->is_done = own_descriptors_take();
    if (errand->is_done)
        errand->function(errand->argument);
    return 0;
}

/* Not pthread_create, which allocates and takes locks. */
bool own_descriptors_call(void (*function)(void *), void *argument)
{
    const int flags =
        CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK;
    struct errand errand = {function, argument, false};
    char *stack = agent_map(STACK_BYTES);
    if (!stack)
        return false;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    sigset_t previous = block_all_signals();
    clone(run_errand, stack + STACK_BYTES, flags, &errand);
    restore_signals(&previous);
    pthread_setcancelstate(cancel_state, NULL);
    munmap(stack, STACK_BYTES);
    return errand.is_done;
}

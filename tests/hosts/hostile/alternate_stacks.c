/* Sets alternate signal stacks that work only as long as no signal lands on them, and then one that
 * its own handler must find itself on. */
#include <sys/mman.h>

#include "hostile.h"

enum {
    STACK_BYTES = 32 << 10,
    FILLER = 0x5a
};

static char kept_stack[STACK_BYTES];
static volatile sig_atomic_t was_on_kept_stack;

static void use(void *memory)
{
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = STACK_BYTES}, NULL) == 0);
}

SITE void use_local_array(void)
{
    /* Only its far half, since no other can be set from within it. */
    char stack[2 * STACK_BYTES];
    use(stack);
}

SITE void work_over_it(void)
{
    char own[2 * STACK_BYTES];
    memset(own, FILLER, sizeof own);
    KEEP(&own[0]);
    burn(0.03);
    for (size_t i = 0; i < sizeof own; i++)
        CHECK(own[i] == FILLER);
}

static void *use_unmapped(void *unused)
{
    stack_t current;
    CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_DISABLE);
    void *memory = mmap(NULL, STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    use(memory);
    burn(0.03);
    return unused;
}

static void note_stack(int number)
{
    was_on_kept_stack = (uintptr_t)&number - (uintptr_t)kept_stack < STACK_BYTES;
}

int main(void)
{
    GC_INIT();
    make_garbage(50000);
    burn(0.01);
    use_local_array();
    work_over_it();
    run_threads(2, use_unmapped);
    use(kept_stack);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_stack, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    printf("on its own stack: %d\n", was_on_kept_stack);
}

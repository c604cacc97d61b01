/* Its allocations are in functions that only the debug information knows. */
#include "names/grab.h"

static volatile int is_rare;

static inline INLINED void inner(int blocks)
{
    for (int i = 0; i < blocks; i++) {
        if (__builtin_expect(is_rare, 0))
            puts("this splits the function's code in two");
        GRAB(1);
    }
}

static inline INLINED void outer(int blocks)
{
    inner(blocks);
    GRAB(5);
}

SITE void stage(int blocks)
{
    outer(blocks);
    GRAB(7);
}

void use_net(void);

int main(int count, char **arguments)
{
    (void)arguments;
    GC_INIT();
    stage(count + 2);
    use_net();
    return 0;
}

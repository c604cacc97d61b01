#include "runtime/handler/memory.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/handler/state.h"

enum {
    LARGEST_FOREIGN_FRAME = 1 << 20,
    LARGEST_STACK = 1 << 30,
};

// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's name
extern void *__libc_stack_end;

/* The kernel reads the new mask before it checks `how`, so the error tells whether it could. */
bool memory_is_readable(uintptr_t address)
{
    int saved = errno;
    bool readable = address >= PAGE_BYTES &&
                    syscall(SYS_rt_sigprocmask, -1, address & ~(uintptr_t)7, NULL, 8) == -1 &&
                    errno == EINVAL;
    errno = saved;
    return readable;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(uintptr_t)(PAGE_BYTES - 1);
}

static void follow_stack_limit(struct stack_bounds *bounds)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0)
        bounds->floor = excess(bounds->top, min_u64(limit.rlim_cur, LARGEST_STACK));
}

/* pthread_getattr_np allocates, so go by the layout: glibc keeps a thread's descriptor at the top
 * of its stack, while the first thread's lies far below its stack. */
struct stack_bounds stack_bounds_guess(bool is_first)
{
    uintptr_t top = is_first ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
    struct stack_bounds bounds = {.top = top,
                                  .verified = top,
                                  .floor = excess(top, LARGEST_STACK),
                                  .may_be_extended = is_first};
    if (is_first)
        follow_stack_limit(&bounds);
    return bounds;
}

/* Each page is checked once in the thread's life. A guard page ends the search for good. Runtimes
 * that recurse deeply, such as ECL and Nix, raise their limit after they have started. */
static bool is_on_own_stack(struct stack_bounds *bounds, uintptr_t sp)
{
    if (sp < bounds->floor && bounds->may_be_extended && bounds->top - sp < LARGEST_STACK)
        follow_stack_limit(bounds);
    while (sp < bounds->verified && sp >= bounds->floor) {
        uintptr_t below = page_of(bounds->verified - 1);
        if (memory_is_readable(below)) {
            bounds->verified = below;
        } else {
            bounds->floor = bounds->verified;
            bounds->may_be_extended = false;
        }
    }
    return sp >= bounds->verified && sp < bounds->top;
}

struct stack_window stack_window_at(struct stack_bounds *bounds, uintptr_t sp)
{
    if (bounds->shift)
        return (struct stack_window){bounds->verified, bounds->top, true, bounds->shift};
    /* Between a pop and the return, unwind tables still point at the slot below sp. */
    uintptr_t low = excess(sp, RED_ZONE_BYTES);
    if (is_on_own_stack(bounds, low) && sp < bounds->top)
        return (struct stack_window){low, bounds->top, true, 0};
    if (page_of(low) != page_of(sp) && !memory_is_readable(low))
        low = page_of(sp);
    return (struct stack_window){low, page_of(low), false, 0};
}

bool stack_window_extend(struct stack_window *window, uintptr_t address)
{
    if (window->is_own_stack || address - window->high > LARGEST_FOREIGN_FRAME)
        return false;
    while (address >= window->high) {
        if (!memory_is_readable(window->high))
            return false;
        window->high += PAGE_BYTES;
    }
    return true;
}

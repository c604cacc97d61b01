#include "agent/confinement.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol/filter_judge.h"
#include "protocol/filters.h"
#include "runtime/handler/memory.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"

typedef unsigned long call_words[SYSTEM_CALL_ARGUMENTS];

static void (*on_harm)(const char *reason);

static bool is_needed(const struct system_call *call)
{
    EACH_RECORDING(recording)
        if (call->need == NEED_WALL && (recording->settings.wall || agent.visitors))
            return true;
    return call->need <= NEED_AGENT;
}

static const char *find_forbidden_call(const struct sock_fprog *filter,
                                       const struct system_call *calls)
{
    for (const struct system_call *call = calls; call->name; call++) {
        enum verdict bearable = call->need == NEED_VITAL ? VERDICT_ALLOWS : VERDICT_FAILS;
        if (is_needed(call) && filter_judge(filter, call) > bearable)
            return call->name;
    }
    return NULL;
}

static bool is_readable(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += PAGE_BYTES)
        if (!memory_is_readable((uintptr_t)start + at))
            return false;
    return size && memory_is_readable((uintptr_t)start + size - 1);
}

static void give_up(const char *what, const char *call)
{
    char reason[256];
    snprintf(reason, sizeof reason, "%.64s is not profiled from the time when it set %s%s",
             program_invocation_short_name, what, call);
    on_harm(reason);
}

/* The filter may be set for a thread that is in the middle of it, and so has the lock. */
static void give_up_patching(void)
{
    filters_forbid_patching();
    if (agent_lock())
        agent_unlock();
}

/* Returns whether it is a harmless filter. Libraries probe the kernel with ones that it refuses. */
static bool judge(unsigned long mode, const struct sock_fprog *filter)
{
    if (agent_is_retired())
        return false;
    int saved = errno;
    bool is_filter = mode == SECCOMP_MODE_FILTER && is_readable(filter, sizeof *filter) &&
                     is_readable(filter->filter, filter->len * sizeof *filter->filter);
    const char *forbidden = is_filter ? find_forbidden_call(filter, system_calls) : NULL;
    if (forbidden)
        give_up("a seccomp filter that forbids a call of rtprof's; to record on, allow ",
                forbidden);
    else if (mode == SECCOMP_MODE_STRICT)
        give_up("seccomp's strict mode", "");
    else if (is_filter && find_forbidden_call(filter, patching_calls))
        give_up_patching();
    errno = saved;
    return is_filter && !forbidden;
}

static long pass_on_syscall(long number, const call_words words)
{
    return syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* The mode that a call would set, if any. */
static unsigned long mode_set_by(long number, const call_words words)
{
    if (number == SYS_prctl && (int)words[0] == PR_SET_SECCOMP)
        return words[1];
    if (number == SYS_seccomp && (int)words[0] == SECCOMP_SET_MODE_FILTER)
        return SECCOMP_MODE_FILTER;
    return number == SYS_seccomp && (int)words[0] == SECCOMP_SET_MODE_STRICT && !(int)words[1]
               ? SECCOMP_MODE_STRICT
               : SECCOMP_MODE_DISABLED;
}

static bool sets_harmless_filter(long number, const call_words words)
{
    unsigned long mode = mode_set_by(number, words);
    return mode != SECCOMP_MODE_DISABLED && judge(mode, (const struct sock_fprog *)words[2]);
}

#define READ_WORDS(words, first, last_named)                                                       \
    va_list rest;                                                                                  \
    va_start(rest, last_named);                                                                    \
    for (size_t i = (first); i < COUNT_OF(words); i++)                                             \
        (words)[i] = va_arg(rest, unsigned long);                                                  \
    va_end(rest)

static long hooked_syscall(long number, ...)
{
    call_words words;
    READ_WORDS(words, 0, number);
    bool is_harmless = sets_harmless_filter(number, words);
    long result = pass_on_syscall(number, words);
    if (is_harmless && result >= 0)
        filters_add_harmless();
    return result;
}

static int hooked_prctl(int option, ...)
{
    call_words words = {(unsigned long)option};
    READ_WORDS(words, 1, option);
    bool is_harmless = sets_harmless_filter(SYS_prctl, words);
    int result = prctl(option, words[1], words[2], words[3], words[4]);
    if (is_harmless && result >= 0)
        filters_add_harmless();
    return result;
}

void confinement_watch(void (*end_recordings)(const char *reason))
{
    static const struct hook hooks[] = {HOOK(prctl, hooked_prctl), HOOK(syscall, hooked_syscall)};
    on_harm = end_recordings;
    got_add_hooks(hooks, COUNT_OF(hooks));
}

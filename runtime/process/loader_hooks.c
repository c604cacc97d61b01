/* Notices code coming and going.
 *
 * dlopen and dlsym look at their caller's address, for $ORIGIN and RTLD_NEXT, so they cannot be
 * wrapped. Their hooks run first and then jump to them. A new module is hooked as it starts, before
 * its constructors; failing that, at the next dlsym or collection. */
#include "runtime/process/loader_hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "runtime/handler/modules.h"
#include "runtime/handler/state.h"
#include "runtime/handler/unwind/unwind.h"
#include "runtime/handler/wait.h"
#include "runtime/hooks/got.h"
#include "runtime/hooks/rescan.h"
#include "runtime/lock.h"
#include "runtime/plugins/load.h"
#include "runtime/process/threads.h"

static const uint64_t patience_ns = 200 * NS_PER_MS;

static THREAD_LOCAL bool may_have_loaded;
static THREAD_LOCAL uint32_t own_unloads; /* a destructor may call dlclose, or collect */
static _Atomic uint32_t unloads;
static _Atomic bool unloading_is_held;

static __attribute__((used)) void before_dlopen(void)
{
    may_have_loaded = true;
}

/* The C library's start-up code in every module calls this if anyone defines it, as programs built
 * for gprof do. By then the loader has relocated all that the dlopen brings. */
// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORTED void __gmon_start__(void);

void __gmon_start__(void)
{
    if (!may_have_loaded)
        return;
    int saved = errno;
    if (agent_lock()) {
        modules_rescan();
        agent_unlock();
    }
    errno = saved;
}
// NOLINTEND(bugprone-reserved-identifier)

static __attribute__((used)) void before_dlsym(void)
{
    int saved = errno;
    uintptr_t outer_work = own_work_begin(stack_pointer());
    if (may_have_loaded)
        plugins_load();
    if (may_have_loaded && agent_lock()) {
        may_have_loaded = false;
        modules_rescan();
        threads_scan();
        agent_unlock();
    }
    own_work_end(outer_work);
    errno = saved;
}

CALL_THEN_JUMP(hooked_dlopen, before_dlopen, dlopen);
CALL_THEN_JUMP(hooked_dlsym, before_dlsym, dlsym);

static int drop_unloaded(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    if (module_map_drop_unloaded()) {
        unwind_forget_rules();
        CALL_PROBES(module_unloaded);
    }
    return 1;
}

/* dl_iterate_phdr is here for its lock, which keeps other threads from freeing link maps. */
static void forget_unloaded_modules(void)
{
    dl_iterate_phdr(drop_unloaded, NULL);
}

void loader_hold_unloading(void)
{
    unloading_is_held = true;
    WAIT_WHILE(unloads > own_unloads, patience_ns)
        continue;
}

void loader_allow_unloading(void)
{
    unloading_is_held = false;
}

static void begin_unloading(void)
{
    uint64_t deadline_ns = monotonic_ns() + patience_ns;
    unloads++;
    for (bool may_wait = own_unloads++ == 0; may_wait && unloading_is_held; unloads++) {
        unloads--;
        may_wait = pause_before(deadline_ns);
        /* A collection that was abandoned never lets go, and must not cost every call this wait. */
        if (!may_wait)
            loader_allow_unloading();
    }
}

static int hooked_dlclose(void *handle)
{
    begin_unloading();
    int status = dlclose(handle);
    own_unloads--;
    unloads--;
    int saved = errno;
    uintptr_t outer_work = own_work_begin(stack_pointer());
    forget_unloaded_modules();
    own_work_end(outer_work);
    errno = saved;
    return status;
}

static void attach(void)
{
    static const struct hook hooks[] = {HOOK(dlopen, hooked_dlopen), HOOK(dlsym, hooked_dlsym),
                                        HOOK(dlclose, hooked_dlclose)};
    loader_allow_unloading();
    got_add_hooks(hooks, COUNT_OF(hooks));
}

static void forked(void)
{
    unloads = own_unloads;
    loader_allow_unloading();
}

const struct probe loader_probe = {
    .attach = attach, .forked = forked, .modules_changed = forget_unloaded_modules};

/* Notices code coming and going.
 *
 * dlopen and dlsym look at their caller's address, for $ORIGIN and RTLD_NEXT, so they cannot be
 * wrapped. Their hooks run first and then jump to them. New modules are hooked at the dlsym that
 * nearly always follows a dlopen, and otherwise at the next collection. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "runtime/agent.h"
#include "runtime/got.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/unwind.h"

static THREAD_LOCAL bool may_have_loaded;

#define CALL_THEN_JUMP(name, before, target)                                                       \
    void name(void);                                                                               \
    __asm__(".text\n.hidden " #name "\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" \
            ".cfi_startproc\n"                                                                     \
            "endbr64\n"                                                                            \
            "push %rdi; .cfi_adjust_cfa_offset 8\n"                                                \
            "push %rsi; .cfi_adjust_cfa_offset 8\n"                                                \
            "push %rdx; .cfi_adjust_cfa_offset 8\n"                                                \
            "call " #before "\n"                                                                   \
            "pop %rdx; .cfi_adjust_cfa_offset -8\n"                                                \
            "pop %rsi; .cfi_adjust_cfa_offset -8\n"                                                \
            "pop %rdi; .cfi_adjust_cfa_offset -8\n"                                                \
            "jmp " #target "@PLT\n"                                                                \
            ".cfi_endproc\n.size " #name ", .-" #name "\n")

static __attribute__((used)) void before_dlopen(void)
{
    may_have_loaded = true;
}

static __attribute__((used)) void before_dlsym(void)
{
    int saved = errno;
    if (may_have_loaded && plugins_load)
        plugins_load();
    if (may_have_loaded && agent_lock()) {
        may_have_loaded = false;
        agent_rescan();
        threads_scan();
        agent_unlock();
    }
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

static int hooked_dlclose(void *handle)
{
    int status = dlclose(handle);
    int saved = errno;
    forget_unloaded_modules();
    errno = saved;
    return status;
}

static void attach(void)
{
    static const struct hook hooks[] = {
        {"dlopen", hooked_dlopen}, {"dlsym", hooked_dlsym}, {"dlclose", hooked_dlclose}};
    got_add_hooks(hooks, COUNT_OF(hooks));
}

const struct probe loader_probe = {.attach = attach, .modules_changed = forget_unloaded_modules};

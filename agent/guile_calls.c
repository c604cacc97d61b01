/* The agent's share in the (rtprof) module. It uses no Guile header and links no libguile. */
#include "agent/guile_calls.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

#include "runtime/context/texts.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/send.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"
#include "runtime/plugins/handler/table.h"
#include "runtime/plugins/load.h"

#define EXTENSION_FILE "guile-module.so"

static void (*_Atomic real_shell)(int count, char **arguments);
static void (*_Atomic real_run_hook)(void *hook, void **arguments, size_t count);
static bool (*_Atomic extension_run_hook)(void *hook, void *frame);
static _Atomic bool has_reached_shell;

/* Guile calls a hook by entering the VM anew. Going round that is faster, and leaves the VM's stack
 * as the program had it, so a sample taken here has the procedure that was called. */
static void hooked_run_hook(void *hook, void **arguments, size_t count)
{
    uintptr_t outer_work = own_work_begin(stack_pointer());
    bool is_done = extension_run_hook && count == 1 && extension_run_hook(hook, *arguments);
    own_work_end(outer_work);
    if (!is_done)
        real_run_hook(hook, arguments, count);
}

struct before_mute rtprof_scheme_mute(void)
{
    const struct meters *meters = thread_self ? &thread_self->meters : NULL;
    struct before_mute before = {0, meters && meters->is_on, meters ? meters->allocated_bytes : 0};
    for (int slot = 0; thread_self && slot < RECORDING_SLOTS; slot++) {
        before.muted_slots |= (unsigned)thread_self->in[slot].is_muted << slot;
        thread_self->in[slot].is_muted = true;
    }
    return before;
}

void rtprof_scheme_unmute(struct before_mute before)
{
    if (thread_self && before.has_bytes)
        thread_self->meters.allocated_bytes = before.allocated_bytes;
    for (int slot = 0; thread_self && slot < RECORDING_SLOTS; slot++)
        thread_self->in[slot].is_muted = before.muted_slots >> slot & 1;
}

uint64_t rtprof_scheme_annotation(const char *name)
{
    if (!*name || text_is_too_long(name))
        return 0;
    uint32_t id = context_define_name(name, ROOM_USUAL);
    id = id ? id : context_define_name(OVERFLOW_TEXT, ROOM_RESERVE);
    return id ? FRAME(FRAME_NAMED, id) : 0;
}

static void *open_extension(void)
{
    char path[PATH_MAX];
    return plugins_own_path(EXTENSION_FILE, path) ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
}

static bool start_counting_script(void)
{
    Dl_info guile_file;
    if (!dladdr((void *)real_shell, &guile_file) || !strstr(guile_file.dli_fname, "libguile-3.0"))
        return false;
    void *extension = open_extension();
    void (*count_script)(void) = extension ? dlsym(extension, "rtprof_scheme_count_script") : NULL;
    if (count_script)
        count_script();
    return count_script != NULL;
}

/* `guile` comes here once it has booted, and before it reads its command line. */
static void hooked_shell(int count, char **arguments)
{
    struct before_mute before = rtprof_scheme_mute();
    has_reached_shell = true;
    if (!start_counting_script())
        agent_warn("Scheme calls were not counted: that needs Guile 3.0, and rtprof/" EXTENSION_FILE
                   " beside the agent.");
    rtprof_scheme_unmute(before);
    real_shell(count, arguments);
}

static void add_hooks(void)
{
    static const struct hook shell = HOOK_LIKE("scm_shell", *real_shell, hooked_shell);
    static const struct hook run_hook =
        HOOK_LIKE("scm_c_run_hookn", *real_run_hook, hooked_run_hook);
    bool counts_script = agent.recordings[RECORDING_OUTER].settings.calls != 0;
    if (!counts_script && !extension_run_hook)
        return;
    if (!real_shell)
        real_shell = dynamic_find_anywhere(shell.symbol);
    if (!real_run_hook)
        real_run_hook = dynamic_find_anywhere(run_hook.symbol);
    if (real_shell && counts_script)
        got_add_hooks(&shell, 1);
    if (real_run_hook)
        got_add_hooks(&run_hook, 1);
}

void rtprof_scheme_attach(bool (*run_hook)(void *hook, void *frame))
{
    if (!agent_lock())
        return;
    module_map_hide((uintptr_t)run_hook);
    extension_run_hook = run_hook;
    if (agent_is_running()) {
        add_hooks();
        got_patch_all();
    }
    agent_unlock();
}

static void explain_missing_calls(void)
{
    if (agent.recordings[RECORDING_OUTER].settings.calls && real_shell && !has_reached_shell &&
        !extension_run_hook)
        agent_warn("This program embeds Guile, so its Scheme calls were not counted. Load the "
                   "(rtprof) module in it, and call (statprof THUNK #:count-calls? #t).");
}

const struct probe scheme_probe = {.modules_changed = add_hooks, .exiting = explain_missing_calls};

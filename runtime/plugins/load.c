#include "runtime/plugins/load.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/handler/modules.h"
#include "runtime/handler/send.h"
#include "runtime/hooks/carried.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/lock.h"
#include "runtime/plugins/handler/object_types.h"
#include "runtime/plugins/handler/table.h"
#include "runtime/plugins/handler/walk.h"

enum {
    MAX_PROBLEMS = 8,
    PROBLEM_BYTES = 512
};

static struct {
    const char *symbol;    /* that gives the runtime away */
    const char *companion; /* if there must be a second one */
    const char *unless;    /* one of the releases that another row serves */
    const char *file;
    bool is_shown; /* since `walk` needs the plugin's own frames */
    _Atomic bool was_tried;
} runtimes[] = {
    {.symbol = "scm_with_guile", .unless = "scm_vm_apply_hook", .file = "guile.so"},
    {.symbol = "scm_vm_apply_hook", .file = "guile-2.2.so"},
    {.symbol = "cl_boot", .file = "ecl.so"},
    {.symbol = "_fiber_get_stack_top", .file = "crystal.so"},
    /* A stripped Nix exports nothing, so its plugin looks at any C++ with the collector. */
    {.symbol = "GC_malloc_many", .companion = "__dynamic_cast", .file = "nix.so", .is_shown = true},
};

/* Kept, because every recording should tell of them and none may be running yet. */
static struct {
    char text[PROBLEM_BYTES];
    _Atomic bool is_ready;
} problems[MAX_PROBLEMS];
static _Atomic size_t problem_count;

static void note_problem(const char *introduction, const char *detail)
{
    size_t index = problem_count++;
    if (index >= MAX_PROBLEMS)
        return;
    snprintf(problems[index].text, PROBLEM_BYTES, "%s%s", introduction, detail);
    problems[index].is_ready = true;
    agent_warn(problems[index].text);
}

/* Most of ours are hidden from stacks. The user's may hold code of the runtime too. */
static void load_file(const char *path, bool is_hidden)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    __typeof__(&rtprof_plugin_init) init = handle ? dlsym(handle, "rtprof_plugin_init") : NULL;
    if (!init) {
        note_problem("A plugin did not load, so its language shows as native frames: ", dlerror());
        return;
    }
    if (is_hidden && agent_lock()) {
        module_map_hide((uintptr_t)init);
        agent_unlock();
    }
    const char *problem = init();
    if (problem)
        note_problem("", problem);
}

static void load_named_by_user(void)
{
    char path[PATH_MAX];
    for (const char *next = secure_getenv(PLUGINS_VARIABLE); next && *next;) {
        size_t length = strcspn(next, "\n");
        snprintf(path, sizeof path, "%.*s", (int)length, next);
        next += length + (next[length] != '\0');
        if (length)
            load_file(path, false);
    }
}

/* The agent may have been preloaded through a link, and the program may have changed directory. */
static char directory[PATH_MAX];

static const char *own_file(void)
{
    struct dl_find_object self;
    return _dl_find_object(&agent, &self) == 0 ? self.dlfo_link_map->l_name : "";
}

static void find_own_directory(void)
{
    int saved = errno;
    if (!*directory && realpath(own_file(), directory))
        *strrchr(directory, '/') = '\0';
    errno = saved;
}

/* Any other path can wait: the agent may be under a seccomp filter, and never start. */
static __attribute__((constructor(102))) void resolve_relative_path(void)
{
    if (!agent_is_retired() && *own_file() != '/')
        find_own_directory();
}

bool plugins_own_path(const char *file, char path[PATH_MAX])
{
    EACH_CARRIED_FILE(carried)
        if (carried->kind == CARRIED_OWN_PLUGIN && strcmp(carried->name, file) == 0)
            return carried_path(carried, path);
    find_own_directory();
    return snprintf(path, PATH_MAX, "%s/rtprof/%s", directory, file) < PATH_MAX;
}

static void load_own(const char *file, bool is_shown)
{
    char path[PATH_MAX];
    if (plugins_own_path(file, path))
        load_file(path, !is_shown);
}

static void load_carried_for_user(void)
{
    char path[PATH_MAX];
    EACH_CARRIED_FILE(file)
        if (file->kind == CARRIED_USER_PLUGIN && carried_is_new(file))
            load_file(carried_path(file, path), false);
}

void plugins_load(void)
{
    static atomic_flag has_read_variable = ATOMIC_FLAG_INIT;
    /* An agent that was carried in has no folder, and only the visitor has the files. */
    if (!carried_order && path_is_carried(own_file()))
        return;
    load_carried_for_user();
    find_own_directory();
    if (!atomic_flag_test_and_set(&has_read_variable))
        load_named_by_user();
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (dynamic_find_anywhere(runtimes[i].symbol) && !rtprof_find_symbol(runtimes[i].unless) &&
            (!runtimes[i].companion || dynamic_find_anywhere(runtimes[i].companion)) &&
            !atomic_exchange(&runtimes[i].was_tried, true))
            load_own(runtimes[i].file, runtimes[i].is_shown);
}

void *rtprof_find_symbol(const char *name)
{
    return name ? dynamic_find_anywhere(name) : NULL;
}

static void start(struct recording *recording)
{
    (void)recording;
    for (size_t i = 0; i < MAX_PROBLEMS; i++)
        if (problems[i].is_ready)
            agent_warn(problems[i].text);
    EACH_PLUGIN(i)
        if (plugins[i]->start)
            plugins[i]->start();
}

static void detach(void)
{
    EACH_PLUGIN(i)
        if (plugins[i]->stop)
            plugins[i]->stop();
}

static void thread_stop(struct recording *recording, struct thread *thread)
{
    (void)recording;
    plugins_settle_type_of(thread);
}

const struct probe plugin_probe = {.slot = &plugin_slot,
                                   .attach = plugins_forget_untyped,
                                   .detach = detach,
                                   .start = start,
                                   .thread_stop = thread_stop,
                                   .forked = plugins_forget_untyped,
                                   .decorate = plugins_decorate,
                                   .step = plugins_step};

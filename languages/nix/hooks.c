#include "languages/nix/hooks.h"

#include <errno.h>
#include <stdio.h>

#include "base/array.h"
#include "base/eh_frame_header.h"
#include "languages/nix/builtins.h"
#include "languages/nix/classes.h"
#include "languages/nix/earlier.h"
#include "languages/nix/layout.h"
#include "languages/nix/marking.h"

/* Held while hooks come and go, and while an evaluator is met. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_installed;
static bool has_earlier_code;
static const char *refusal;

const char *nix_refusal(const char *problem)
{
    static char text[HOST_NAME_BYTES];
    snprintf(text, sizeof text,
             "This release of Nix is not one that rtprof knows (%s), so only native frames are "
             "shown.",
             problem);
    return text;
}

static void remove_all(void)
{
    is_installed = false;
    nix.state = 0;
    for (struct node_class *type = nix.classes; type < nix.classes + CLASS_COUNT; type++) {
        if (!type->vtable)
            continue;
        class_set_slot(type, SLOT_BIND, (uintptr_t)type->bind);
        class_set_slot(type, SLOT_EVAL, (uintptr_t)type->eval);
        type->marked.slots[SLOT_BIND] = (uintptr_t)type->bind;
        type->marked.slots[SLOT_EVAL] = (uintptr_t)type->eval;
    }
    marking_undo();
    builtins_unwrap();
}

static void refuse_if(const char *problem)
{
    if (!problem || refusal)
        return;
    remove_all();
    refusal = nix_refusal(problem);
    rtprof_warn(refusal);
}

static struct range function_around(uintptr_t address)
{
    struct dl_find_object module;
    if (_dl_find_object((void *)address, &module) != 0 || !module.dlfo_eh_frame ||
        !eh_frame_header_is_usual(module.dlfo_eh_frame))
        return (struct range){0};
    const struct eh_frame_header *header = module.dlfo_eh_frame;
    const struct eh_frame_entry *entries = (const void *)(header + 1);
    uintptr_t base = (uintptr_t)header;
    size_t next;
    PARTITION_POINT(next, header->count, base + (uintptr_t)entries[next].function <= address);
    if (!next || next == header->count)
        return (struct range){0};
    return (struct range){base + (uintptr_t)entries[next - 1].function,
                          base + (uintptr_t)entries[next].function};
}

static void check_node(struct node_class *type, uintptr_t node, uintptr_t state)
{
    pthread_mutex_lock(&lock);
    const char *problem = layout_check_state(state);
    refuse_if(problem ? problem : layout_check_node(type, node, state));
    pthread_mutex_unlock(&lock);
}

/* From 2.9 on, `first` is the EvalState. */
static void bind_hook(uintptr_t node, uintptr_t first, uintptr_t second)
{
    struct node_class *type = class_of_vtable(word_at(node));
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    if (!marking_is_revisiting()) {
        if (!type->is_checked && is_installed)
            check_node(type, node, first);
        if (!is_installed)
            return type->bind(node, first, second);
        if (marking_is_at_root() && !range_holds(nix.parser, caller))
            nix.parser = function_around(caller);
    }
    marking_bind(type, node, first, second);
}

static const char *prepare_evaluator(uintptr_t state, uintptr_t env)
{
    struct reader reader = {0};
    const char *problem = layout_check_state(state);
    for (uintptr_t up; !problem && (up = peek_word(&reader, env));)
        env = up;
    problem = problem ? problem : layout_check_values(env);
    problem = problem ? problem : builtins_wrap(env);
    if (!problem && has_earlier_code)
        problem = earlier_code_mark(state);
    has_earlier_code = false;
    return problem;
}

static __attribute__((noinline, cold)) void meet_evaluator(uintptr_t state, uintptr_t env)
{
    int saved = errno;
    pthread_mutex_lock(&lock);
    if (is_installed)
        refuse_if(prepare_evaluator(state, env));
    if (is_installed) {
        nix.thread = pthread_self();
        nix.state = state;
    }
    pthread_mutex_unlock(&lock);
    errno = saved;
}

/* For a file that is one lambda. Every evaluator begins with such a file, for `derivation`. */
static void lambda_hook(uintptr_t node, uintptr_t state, uintptr_t env, uintptr_t value)
{
    if (state != nix.state)
        meet_evaluator(state, env);
    nix.classes[CLASS_LAMBDA].eval(node, state, env, value);
}

/* For an evaluator that is past that. */
static void call_hook(uintptr_t node, uintptr_t state, uintptr_t env, uintptr_t value)
{
    if (state != nix.state)
        meet_evaluator(state, env);
    nix.classes[CLASS_CALL].eval(node, state, env, value);
}

static bool install_all(void)
{
    bool ok = true;
    for (struct node_class *type = nix.classes; type < nix.classes + CLASS_COUNT; type++) {
        if (!type->vtable)
            continue;
        type->marked.slots[SLOT_BIND] = (uintptr_t)bind_hook;
        type->marked.slots[SLOT_EVAL] =
            type->id == CLASS_LAMBDA ? (uintptr_t)lambda_hook : (uintptr_t)trampolines[type->id];
        ok = ok && class_set_slot(type, SLOT_BIND, (uintptr_t)bind_hook);
    }
    is_installed = ok;
    return ok && (!has_earlier_code ||
                  class_set_slot(&nix.classes[CLASS_CALL], SLOT_EVAL, (uintptr_t)call_hook));
}

/* A forked child comes here too, and must not take the lock. */
void nix_hooks_install(bool has_started)
{
    if (refusal)
        rtprof_warn(refusal);
    if (refusal || is_installed)
        return;
    pthread_mutex_lock(&lock);
    has_earlier_code = has_started;
    refuse_if(install_all() ? NULL : "its vtables cannot be written");
    pthread_mutex_unlock(&lock);
}

void nix_hooks_remove(void)
{
    pthread_mutex_lock(&lock);
    remove_all();
    pthread_mutex_unlock(&lock);
}

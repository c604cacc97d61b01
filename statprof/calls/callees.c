#include "statprof/calls/callees.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/intern.h"
#include "runtime/handler/definitions.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/send.h"
#include "runtime/lock.h"
#include "runtime/process/own_descriptors.h"
#include "statprof/calls/state.h"

enum {
    NAMING_TIMEOUT_MS = 10000
};

/* Under the agent's lock. */
static struct intern_table texts;
static struct map callees;
static char chosen_names[SKIP_LIST_BYTES];
static bool has_chosen_names;

static struct callee *define_locked(const char *name, const char *file, int line, bool is_builtin)
{
    ASSERT_AGENT_LOCKED();
    uint32_t key[] = {0, 0, (uint32_t)line, is_builtin};
    uint32_t id;
    if (!intern_text(&texts, name, &key[0]) || !intern_text(&texts, file, &key[1]) ||
        !intern_bytes(&texts, key, sizeof key, &id))
        return NULL;
    struct callee *callee = (struct callee *)map_get(&callees, id);
    if (callee)
        return callee;
    callee = calloc(1, sizeof *callee);
    if (!callee || !map_put(&callees, id, (uintptr_t)callee)) {
        free(callee);
        return NULL;
    }
    callee->public = (struct rtprof_callee){.name = interned_text(&texts, key[0]),
                                            .file = interned_text(&texts, key[1]),
                                            .line = line,
                                            .is_builtin = is_builtin};
    callee->name = definitions_add_name(name, file, (uint32_t)line,
                                        ROLE_LANGUAGE | (is_builtin ? ROLE_LIBRARY : 0));
    return callee;
}

const struct rtprof_callee *rtprof_define_callee(const char *name, const char *file, int line,
                                                 int is_builtin)
{
    if (!name || !agent_lock())
        return NULL;
    int saved = errno;
    struct callee *callee = define_locked(name, file, line > 0 ? line : 0, is_builtin);
    agent_unlock();
    errno = saved;
    return callee ? &callee->public : NULL;
}

int skip_list_set(const char *names)
{
    if (names && strlen(names) >= sizeof chosen_names)
        return RTPROF_ERROR_ARGUMENT;
    if (!agent_lock())
        return RTPROF_ERROR_SYSTEM;
    has_chosen_names = names != NULL;
    snprintf(chosen_names, sizeof chosen_names, "%s", names ? names : "");
    agent_unlock();
    return RTPROF_OK;
}

static void forget_verdicts(struct call_recording *shared)
{
    for (size_t i = 0; i < VERDICT_SLOTS; i++)
        atomic_store_explicit(&shared->verdicts[i], 0, memory_order_relaxed);
}

void skip_list_apply(struct call_recording *shared)
{
    ASSERT_AGENT_LOCKED();
    bool is_programs = has_chosen_names && shared->recording->slot == RECORDING_API;
    static const char *inherited; /* kept for forks, by when the environment may have lost it */
    inherited = inherited ? inherited : secure_getenv(SKIPPED_CALLS_VARIABLE);
    const char *given = shared->recording->skipped_calls;
    const char *names = is_programs ? chosen_names : given ? given : inherited;
    if (snprintf(shared->skipped_names, SKIP_LIST_BYTES, "%s", names ? names : "") >=
        SKIP_LIST_BYTES)
        agent_warn("The list of calls to leave out is too long; its end was ignored.");
    shared->cannot_name = false;
    forget_verdicts(shared);
}

/* A C++ name matches without its parameters too. */
static bool is_listed(const char *list, const char *name)
{
    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ",");
        if (strncmp(list, name, length) == 0 && (!name[length] || name[length] == '('))
            return true;
        list += length;
    }
    return false;
}

struct question {
    const char *recorder;
    struct request request;
    struct reply *reply;
    bool is_answered;
};

static void put_question(void *argument)
{
    struct question *question = argument;
    question->is_answered = channel_send(question->recorder, &question->request, NULL, 0,
                                         question->reply, NAMING_TIMEOUT_MS);
}

/* Only the recorder reads symbols. */
static bool ask_name(struct recording *recording, uintptr_t address, struct reply *reply)
{
    if (!recording_enter(recording))
        return false;
    definitions_send(recording);
    recording_leave(recording);
    struct question question = {
        recording->recorder, {.type = REQUEST_FUNCTION_NAME, .values = {address}}, reply, false};
    own_descriptors_call(put_question, &question);
    return question.is_answered;
}

static bool native_is_skipped(struct call_recording *shared, uintptr_t address, uint64_t module)
{
    if (!*shared->skipped_names || shared->cannot_name)
        return false;
    uint64_t key = mix_bits(address ^ module) << 1;
    _Atomic uint64_t *slot = &shared->verdicts[(key >> 1) % VERDICT_SLOTS];
    uint64_t verdict = *slot;
    if ((verdict & ~UINT64_C(1)) == key)
        return verdict & 1;
    struct reply reply;
    if (!ask_name(shared->recording, address, &reply)) {
        shared->cannot_name = true;
        agent_warn("The recorder did not name a function in time, so calls that were to be left "
                   "out may be counted.");
        return false;
    }
    bool is_skipped = is_listed(shared->skipped_names, reply.text);
    *slot = key | is_skipped;
    return is_skipped;
}

static void describe(struct call_recording *shared, const struct call_frame *frame,
                     struct counted_function *function)
{
    if (frame_is_native(frame)) {
        function->frame = FRAME(FRAME_NATIVE, frame->function);
        module_map_find(frame->function, &(struct code_module){0});
        function->is_skipped = native_is_skipped(shared, frame->function, function->module);
        return;
    }
    const struct callee *callee = (const struct callee *)frame->function;
    function->frame = FRAME(FRAME_NAMED, callee->name);
    function->is_skipped =
        (callee->public.is_builtin && (shared->options & RTPROF_CALLS_NO_BUILTINS)) ||
        is_listed(shared->skipped_names, callee->public.name);
}

/* Open frames and shortcuts point into the table, which may move. */
static bool reserve_functions(struct call_counter *counter, uint32_t count)
{
    if (count * sizeof(struct counted_function) <= counter->functions.size)
        return true;
    call_thread_of(thread_self)->generation = 0;
    if (!region_grow(&counter->functions))
        return false;
    for (struct call_frame *each = counter->stack.top; each != shadow_root(&counter->stack); each--)
        each->counted = function_of_node(counter, each->node);
    return true;
}

static uint32_t add_function(struct call_counter *counter, const struct call_frame *frame,
                             uint64_t module)
{
    uint32_t index = counter->function_count + 1;
    if (index >> (32 - LEVEL_BITS) || !reserve_functions(counter, index + 1) ||
        !wide_map_put(&counter->function_indexes, frame->function, 0, index))
        return 0;
    counter->function_count = index;
    struct counted_function *function = function_of_node(counter, index << LEVEL_BITS);
    function->module = module;
    function->next_node = index << LEVEL_BITS;
    describe(counter->shared, frame, function);
    return index;
}

uint32_t counter_meet_function(struct call_counter *counter, const struct call_frame *frame)
{
    int saved = errno;
    uint32_t code_epoch = call_code_epoch;
    /* The function is running, so its module cannot go away meanwhile. */
    uint64_t module = frame_is_native(frame) ? module_identity(frame->function) : 0;
    uint32_t index = (uint32_t)wide_map_get(&counter->function_indexes, frame->function, 0);
    if (!index || function_of_node(counter, index << LEVEL_BITS)->module != module)
        index = add_function(counter, frame, module);
    if (index)
        function_of_node(counter, index << LEVEL_BITS)->code_epoch = code_epoch;
    errno = saved;
    return index;
}

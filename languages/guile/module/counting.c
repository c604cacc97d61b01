#include "languages/guile/module/counting.h"

#include <errno.h>
#include <stdatomic.h>

#include "agent/guile_calls.h"
#include "languages/guile/module/fingerprint.h"
#include "languages/guile/module/procedures.h"

enum event {
    EVENT_APPLY,
    EVENT_RETURN,
    EVENT_ABORT,
    EVENT_NEXT,
    EVENT_COUNT,
    CALL_EVENTS = 1 << EVENT_APPLY | 1 << EVENT_RETURN | 1 << EVENT_ABORT,
};

/* The collector scans static data. */
static struct {
    SCM procedure, add, remove;
} hooks[EVENT_COUNT];
static const uint32_t *_Atomic new_thread_code; /* NULL until counting_prepare */
static scm_t_bits thread_body_type;

static _Thread_local struct {
    unsigned events; /* a bit for each hook that is added */
    bool is_updating;
    bool has_raised_trace_level;
    bool has_changed_engine;
} self;

static unsigned wanted_events(void)
{
    return (rtprof_calls_wanted() ? CALL_EVENTS : 0) |
           (rtprof_lines_wanted() ? 1 << EVENT_NEXT : 0);
}

static SCM choose_debug_engine(void)
{
    self.has_changed_engine |= guile_thread()->vm.engine != SCM_VM_DEBUG_ENGINE;
    scm_c_set_vm_engine_x(SCM_VM_DEBUG_ENGINE);
    return SCM_UNSPECIFIED;
}

static void set_hooks(unsigned wanted)
{
    struct interlude interlude = interlude_begin();
    self.is_updating = true;
    for (int event = 0; event < EVENT_COUNT; event++)
        if ((self.events ^ wanted) >> event & 1)
            scm_call_1(wanted >> event & 1 ? hooks[event].add : hooks[event].remove,
                       hooks[event].procedure);
    self.events = wanted;
    self.is_updating = false;
    interlude_end(interlude);
}

void counting_update(void)
{
    /* Counting that C code asked for is none of Guile's business until the module counts too. */
    unsigned wanted = new_thread_code ? wanted_events() : 0;
    if (wanted != self.events)
        set_hooks(wanted);
    if (wanted) {
        choose_debug_engine();
    } else if (self.has_changed_engine) {
        scm_c_set_vm_engine_x(SCM_VM_REGULAR_ENGINE);
        self.has_changed_engine = false;
    }
    if (self.has_raised_trace_level != (wanted != 0))
        scm_set_vm_trace_level_x(scm_from_int(guile_thread()->vm.trace_level + (wanted ? 1 : -1)));
    self.has_raised_trace_level = wanted != 0;
}

static const uint32_t *instruction_of(SCM frame)
{
    return (const uint32_t *)scm_to_uintptr_t(scm_frame_instruction_pointer(frame));
}

/* Valid until Scheme code next runs on this thread. */
static struct slots slots_of(SCM frame)
{
    size_t end = scm_to_size_t(scm_frame_stack_pointer(frame));
    return (struct slots){&(guile_thread()->vm.stack_top - end)->as_scm,
                          end - scm_to_size_t(scm_frame_address(frame))};
}

/* ---- Threads ---- */

static SCM run_thread_body(SCM body)
{
    counting_update();
    return scm_call_0(SCM_SMOB_OBJECT(body));
}

/* A thread starts without hooks, so the thunk that it is about to get is put in a wrapper. */
static void follow_new_thread(SCM frame)
{
    if (slots_of(frame).count != 2)
        return;
    SCM body = scm_new_smob(thread_body_type, SCM_UNPACK(*slots_of(frame).last));
    *slots_of(frame).last = body;
}

/* Like system-async-mark, which would also cut the thread's sleep short. */
static void queue_without_waking(scm_thread *thread, SCM async)
{
    _Atomic SCM *queue = (_Atomic SCM *)&thread->pending_asyncs;
    SCM pending = atomic_load(queue);
    while (scm_is_false(scm_memq(async, pending)) &&
           !atomic_compare_exchange_strong(queue, &pending, scm_cons(async, pending)))
        continue;
}

void counting_invite_threads(SCM async)
{
    for (SCM rest = scm_all_threads(); scm_is_pair(rest); rest = SCM_CDR(rest))
        if (SCM_I_THREAD_DATA(SCM_CAR(rest)) != guile_thread())
            queue_without_waking(SCM_I_THREAD_DATA(SCM_CAR(rest)), async);
}

static SCM should_join(void)
{
    return scm_from_bool(wanted_events() & ~self.events);
}

static SCM join(void)
{
    rtprof_warn("A Guile thread was there before counting began. It is counted from its next safe "
                "point, but not after it returns from C code that it was already in.");
    counting_update();
    return SCM_UNSPECIFIED;
}

/* ---- Events ---- */

/* A procedure without a value is called for its effect, so no two of its results are the same. */
static uint64_t result_of(struct slots values)
{
    static _Atomic uint64_t effects;
    bool has_value = values.count && !scm_is_eq(values.last[values.count - 1], SCM_UNSPECIFIED);
    return has_value ? fingerprint(values) : mix_bits(++effects);
}

static void report_call(SCM frame, size_t position, bool is_memo)
{
    const uint32_t *entry = instruction_of(frame);
    rtprof_enter(callee_at(entry), position);
    if (is_memo)
        rtprof_memo_arguments(fingerprint(slots_of(frame)));
    if (entry == new_thread_code)
        follow_new_thread(frame);
}

static void report(enum event event, SCM frame)
{
    /* An offset, which stays the same when the VM's stack grows and moves. */
    size_t position = scm_to_size_t(scm_frame_address(frame));
    bool is_memo = rtprof_calls_wanted() & RTPROF_CALLS_MEMO;
    if (event == EVENT_APPLY) {
        report_call(frame, position, is_memo);
    } else if (event == EVENT_RETURN) {
        if (is_memo)
            rtprof_memo_result(result_of(slots_of(frame)));
        rtprof_leave(position);
    } else if (event == EVENT_ABORT) {
        rtprof_unwind(position);
    } else {
        rtprof_line_count(line_at(instruction_of(frame)), 1);
    }
}

static SCM on_event(enum event event, SCM frame)
{
    if (self.is_updating)
        return SCM_UNSPECIFIED;
    int saved = errno;
    unsigned wanted = wanted_events();
    /* Guile puts the trace level back after a hook, so only the hooks can change here. */
    if (wanted != self.events)
        set_hooks(wanted);
    if (wanted >> event & 1)
        report(event, frame);
    errno = saved;
    return SCM_UNSPECIFIED;
}

static SCM on_apply(SCM frame)
{
    return on_event(EVENT_APPLY, frame);
}

static SCM on_return(SCM frame)
{
    return on_event(EVENT_RETURN, frame);
}

static SCM on_abort(SCM frame)
{
    return on_event(EVENT_ABORT, frame);
}

static SCM on_next(SCM frame)
{
    return on_event(EVENT_NEXT, frame);
}

/* A hook that the program uses too is left to Guile, which then calls the functions above. */
static bool run_hook(void *hook, void *frame)
{
    SCM procedures = SCM_HOOK_PROCEDURES(SCM_PACK_POINTER(hook));
    if (!scm_is_pair(procedures) || !scm_is_null(SCM_CDR(procedures)))
        return false;
    for (int event = 0; event < EVENT_COUNT; event++) {
        if (scm_is_eq(SCM_CAR(procedures), hooks[event].procedure)) {
            on_event(event, SCM_PACK_POINTER(frame));
            return true;
        }
    }
    return false;
}

/* ---- Setting up ---- */

static void make_hook(enum event event, SCM (*function)(SCM), const char *add, const char *remove)
{
    hooks[event].procedure = make_primitive(PRIMITIVE_PREFIX "hook", 1, (scm_t_subr)function);
    hooks[event].add = scm_c_public_ref("system vm vm", add);
    hooks[event].remove = scm_c_public_ref("system vm vm", remove);
}

void counting_prepare(void)
{
    if (new_thread_code)
        return;
    procedures_prepare();
    make_hook(EVENT_APPLY, on_apply, "vm-add-apply-hook!", "vm-remove-apply-hook!");
    make_hook(EVENT_RETURN, on_return, "vm-add-return-hook!", "vm-remove-return-hook!");
    make_hook(EVENT_ABORT, on_abort, "vm-add-abort-hook!", "vm-remove-abort-hook!");
    make_hook(EVENT_NEXT, on_next, "vm-add-next-hook!", "vm-remove-next-hook!");
    thread_body_type = scm_make_smob_type("rtprof-thread-body", 0);
    scm_set_smob_apply(thread_body_type, (scm_t_subr)run_thread_body, 0, 0, 0);
    new_thread_code = SCM_PROGRAM_CODE(scm_c_private_ref("ice-9 threads", "%call-with-new-thread"));
}

void rtprof_scheme_count_script(void)
{
    rtprof_scheme_attach(run_hook);
    counting_prepare();
    counting_update();
}

void define_counting_primitives(void)
{
    rtprof_scheme_attach(run_hook);
    DEFINE_PRIMITIVE("choose-debug-engine!", 0, choose_debug_engine);
    DEFINE_PRIMITIVE("should-join?", 0, should_join);
    DEFINE_PRIMITIVE("join!", 0, join);
}

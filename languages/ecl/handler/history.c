#include "languages/ecl/handler/history.h"

#include "languages/ecl/handler/bytecode.h"
#include "languages/ecl/handler/compiled.h"

/* Words of a thread's state: its innermost record when that was last read whole. */
enum {
    SOUND_RECORD,
    SOUND_FUNCTION
};

#ifdef ECL_THREADS
static cl_env_ptr environment_of(const struct rtprof_walk *walk, struct reader *reader)
{
    if (walk->is_own_thread)
        return ecl.current_environment();
    cl_object all = ecl.system->processes;
    if (!IS(reader, all, vector))
        return NULL;
    const cl_object *processes = all->vector.self.t;
    for (size_t i = 0; i < all->vector.fillp && may_read(reader, processes + i, sizeof(void *));
         i++) {
        cl_object process = processes[i];
        if (IS(reader, process, process) && process->process.thread == walk->thread)
            return process->process.env;
    }
    return NULL;
}
#else
/* The records of the one Lisp thread lie outside any other thread's stack. */
static cl_env_ptr environment_of(const struct rtprof_walk *walk, struct reader *reader)
{
    (void)walk, (void)reader;
    return *ecl.only_environment;
}
#endif

/* Care costs a system call for each page. It is needless for a record that was sound the last time,
 * and whose frame has since made a call and so has finished writing it. */
static bool is_known_sound(const struct rtprof_walk *walk, const struct ecl_ihs_frame *top)
{
    return walk->is_own_thread && walk->native_count > 1 &&
           (uintptr_t)top == walk->thread_state[SOUND_RECORD] &&
           range_holds((struct range){walk->positions[1], walk->positions[walk->native_count - 1]},
                       (uintptr_t)top) &&
           (uintptr_t)top->function == walk->thread_state[SOUND_FUNCTION];
}

/* Returns the thread's innermost record, or NULL. */
static const struct ecl_ihs_frame *begin_walk(const struct rtprof_walk *walk, struct reader *reader)
{
    if (ecl.get_option(ECL_OPT_BOOTED) <= 0 || !walk->native_count)
        return NULL;
    compiled_name_frames(walk);
    cl_env_ptr environment = environment_of(walk, reader);
    const struct ecl_ihs_frame *top;
    return environment && read_from_thread(walk, &reader->check, &top, &environment->HISTORY_TOP,
                                           sizeof(void *))
               ? top
               : NULL;
}

/* Objects on the history are alive. So only the innermost record, which may be half written, needs
 * care, unless `may_trust` is false, as for a thread that may wake. */
static void add_records(struct rtprof_walk *walk, struct reader *reader,
                        const struct ecl_ihs_frame *first, bool may_trust)
{
    /* Beyond the last position lie the frames outside the cut, and the history's own root. */
    const struct range stack = {walk->positions[0], walk->positions[walk->native_count - 1]};
    struct page_check records = {0};
    uint32_t runner = 0;
    for (const struct ecl_ihs_frame *record = first, *inner = NULL;
         record > inner && range_holds(stack, (uintptr_t)record) &&
         (reader->is_trusting || can_read(&records, record, sizeof *record));
         inner = record, record = record->next) {
        while (runner + 2 < walk->native_count && walk->positions[runner + 1] <= (uintptr_t)record)
            runner++;
        rtprof_frame frame = bytecode_frame(reader, record->function);
        if (frame && record == first && walk->is_own_thread) {
            walk->thread_state[SOUND_RECORD] = (uintptr_t)record;
            walk->thread_state[SOUND_FUNCTION] = (uintptr_t)record->function;
        }
        reader->is_trusting = may_trust && frame;
        walk->is_capped = walk->count == walk->capacity;
        if (walk->is_capped)
            return;
        walk->frames[walk->count] = frame;
        walk->runners[walk->count] = runner;
        walk->count += frame != 0;
    }
}

void history_walk(struct rtprof_walk *walk)
{
    struct reader reader = {0};
    const struct ecl_ihs_frame *top = begin_walk(walk, &reader);
    if (!top)
        return;
    reader.is_trusting = is_known_sound(walk, top);
    add_records(walk, &reader, top, walk->is_own_thread);
}

/* Records lie in the frames that made them, each with its depth and a link to the one outside. */
static bool looks_like_record(struct reader *reader, const struct ecl_ihs_frame *record,
                              struct range stack)
{
    if (!may_read(reader, record, sizeof *record))
        return false;
    const struct ecl_ihs_frame *outer = record->next;
    return outer > record && range_holds(stack, (uintptr_t)outer) &&
           may_read(reader, outer, sizeof *outer) && record->index == outer->index + 1 &&
           IS(reader, record->function, bytecodes);
}

void history_walk_root_end(struct rtprof_walk *walk)
{
    struct reader reader = {0};
    const struct ecl_ihs_frame *top = begin_walk(walk, &reader);
    if (!top)
        return;
    const struct range stack = {walk->positions[0], walk->positions[walk->native_count - 1]};
    for (uintptr_t at = stack.start; (uintptr_t)top < stack.start && at < stack.end;
         at += sizeof at)
        if (looks_like_record(&reader, (const struct ecl_ihs_frame *)at, stack))
            top = (const struct ecl_ihs_frame *)at;
    /* What is found there may be left from calls that have returned. */
    add_records(walk, &reader, top, false);
}

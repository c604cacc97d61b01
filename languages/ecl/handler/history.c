#include "languages/ecl/handler/history.h"

struct ecl_library ecl;

/* Words of a thread's state: its innermost record when that was last read whole. */
enum {
    SOUND_RECORD,
    SOUND_FUNCTION
};

enum {
    MEMO_SLOTS = 1024
};

/* Of a pathname, only the name and the type. */
static bool read_file_name(struct reader *reader, cl_object file, char text[2 * HOST_NAME_BYTES])
{
    if (!is_object(reader, file, t_pathname, sizeof file->pathname))
        return read_string(reader, file, text);
    if (!read_string(reader, file->pathname.name, text))
        return false;
    char *end = text + strlen(text);
    if (read_string(reader, file->pathname.type, end + 1))
        *end = '.';
    return true;
}

static rtprof_frame name_function(struct reader *reader, cl_object function)
{
    char name[HOST_NAME_BYTES];
    char file[2 * HOST_NAME_BYTES];
    struct rtprof_procedure named = {
        .name = read_symbol(reader, function->bytecodes.name, name) ? name : "lambda",
        .file = read_file_name(reader, function->bytecodes.file, file) ? file : NULL};
    /* What ECL calls a form that is evaluated. */
    if (strcmp(named.name, "bytecodes") == 0)
        named.name = "[top level]";
    return rtprof_frame_named(&named);
}

/* A function may be collected, but its successor will not have all three addresses. */
static rtprof_frame frame_of(struct reader *reader, cl_object function)
{
    static struct memo memos[MEMO_SLOTS];
    if (!is_object(reader, function, t_bytecodes, sizeof function->bytecodes))
        return 0;
    uint64_t key =
        scramble(scramble(scramble((uintptr_t)function) + (uintptr_t)function->bytecodes.name) +
                 (uintptr_t)function->bytecodes.file);
    rtprof_frame frame;
    if (!memo_read(&memos[key % MEMO_SLOTS], key, &frame))
        memo_write(&memos[key % MEMO_SLOTS], key, frame = name_function(reader, function));
    return frame;
}

static cl_env_ptr environment_of_other(struct reader *reader, pthread_t thread)
{
#ifdef ECL_THREADS
    cl_object all = ecl.core->processes;
    if (!is_object(reader, all, t_vector, sizeof all->vector))
        return NULL;
    const cl_object *processes = all->vector.self.t;
    for (size_t i = 0; i < all->vector.fillp && may_read(reader, processes + i, sizeof(void *));
         i++) {
        cl_object process = processes[i];
        if (is_object(reader, process, t_process, sizeof process->process) &&
            process->process.thread == thread)
            return process->process.env;
    }
#endif
    return NULL;
}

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

/* The thread's innermost record, or NULL. */
static const struct ecl_ihs_frame *find_top(const struct rtprof_walk *walk, struct reader *reader)
{
    if (ecl.get_option(ECL_OPT_BOOTED) <= 0 || !walk->native_count)
        return NULL;
    cl_env_ptr environment = walk->is_own_thread ? ecl.current_environment()
                                                 : environment_of_other(reader, walk->thread);
    const struct ecl_ihs_frame *top;
    return environment && read_from_thread(walk, &reader->check, &top, &environment->ihs_top,
                                           sizeof(void *))
               ? top
               : NULL;
}

static void add_records(struct rtprof_walk *walk, struct reader *reader,
                        const struct ecl_ihs_frame *first)
{
    /* Beyond the last position lie the frames outside the cut, and the history's own root. */
    const struct range stack = {walk->positions[0], walk->positions[walk->native_count - 1]};
    struct page_check records = {0};
    uint32_t runner = 0;
    for (const struct ecl_ihs_frame *record = first, *inner = NULL;
         record > inner && range_holds(stack, (uintptr_t)record) &&
         (!reader->is_careful || can_read(&records, record, sizeof *record));
         inner = record, record = record->next) {
        while (runner + 2 < walk->native_count && walk->positions[runner + 1] <= (uintptr_t)record)
            runner++;
        rtprof_frame frame = frame_of(reader, record->function);
        if (frame && record == first && walk->is_own_thread) {
            walk->thread_state[SOUND_RECORD] = (uintptr_t)record;
            walk->thread_state[SOUND_FUNCTION] = (uintptr_t)record->function;
        }
        reader->is_careful = reader->stays_careful || !frame;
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
    struct reader reader = {.is_careful = true, .stays_careful = !walk->is_own_thread};
    const struct ecl_ihs_frame *top = find_top(walk, &reader);
    if (!top)
        return;
    reader.is_careful = !is_known_sound(walk, top);
    add_records(walk, &reader, top);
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
           is_object(reader, record->function, t_bytecodes, sizeof record->function->bytecodes);
}

void history_walk_root_end(struct rtprof_walk *walk)
{
    /* What is found there may be left from calls that have returned. */
    struct reader reader = {.is_careful = true, .stays_careful = true};
    const struct ecl_ihs_frame *top = find_top(walk, &reader);
    if (!top)
        return;
    const struct range stack = {walk->positions[0], walk->positions[walk->native_count - 1]};
    for (uintptr_t at = stack.start; (uintptr_t)top < stack.start && at < stack.end;
         at += sizeof at)
        if (looks_like_record(&reader, (const struct ecl_ihs_frame *)at, stack))
            top = (const struct ecl_ihs_frame *)at;
    add_records(walk, &reader, top);
}

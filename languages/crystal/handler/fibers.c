#include "languages/crystal/handler/fibers.h"

#include "arch/crystal.h"
#include "languages/crystal/handler/state.h"

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

enum {
    /* The words that every release has in the same places. */
    SAVED_SP = 1,
    IS_PARKED = 2,
    STACK_LIMIT = 3,
    /* How many are searched, of each class. */
    LIST_WORDS = 4,
    FIBER_WORDS = 20,
    THREAD_WORDS = 24,
    SCHEDULER_WORDS = 8,
    EARLY_FIBERS = 8,
    FAILURES_TO_WARN = 100, /* a few may come while the program starts */
    MOST_FIBERS = 1 << 24,
    STACK_END_SLACK_BYTES = 1 << 20, /* the program's arguments lie above __libc_stack_end */
};

struct reader {
    const struct rtprof_walk *walk;
    struct page_check check;
};

struct fiber {
    uintptr_t words[FIBER_WORDS];
};

/* Indices of words, and 0 until known. `name` is set after those before it. */
static struct {
    _Atomic uint32_t head; /* of the list of fibers */
    _Atomic uint32_t type_id, stack_end, name;
    /* From a Thread to its running fiber: a word's index, times SCHEDULER_WORDS, and then one more
     * index in releases where a scheduler lies between. */
    _Atomic uint32_t way;
} layout;

/* Words beyond a small object may be unreadable, and are then 0. */
static bool read_object(struct reader *reader, uintptr_t object, uintptr_t *words, size_t count)
{
    size_t size = count * sizeof *words, in_page = HOST_PAGE_BYTES - object % HOST_PAGE_BYTES;
    memset(words, 0, size);
    if (object < HOST_PAGE_BYTES || object % sizeof *words)
        return false;
    return (read_from_thread(reader->walk, &reader->check, words, (void *)object, size) ||
            (in_page < size &&
             read_from_thread(reader->walk, &reader->check, words, (void *)object, in_page))) &&
           (uint32_t)words[0] - 1 < MAX_TYPE_ID;
}

static bool read_fiber(struct reader *reader, uintptr_t object, struct fiber *fiber)
{
    return read_object(reader, object, fiber->words, FIBER_WORDS) &&
           (uint32_t)fiber->words[0] == layout.type_id;
}

static bool read_string(struct reader *reader, uintptr_t object, char text[HOST_NAME_BYTES])
{
    struct crystal_string head;
    if (object < HOST_PAGE_BYTES ||
        !read_from_thread(reader->walk, &reader->check, &head, (void *)object, sizeof head) ||
        head.type_id != STRING_TYPE_ID)
        return false;
    size_t size = head.byte_count < HOST_NAME_BYTES ? head.byte_count : HOST_NAME_BYTES - 1;
    text[size] = '\0';
    return !size || read_from_thread(reader->walk, &reader->check, text,
                                     (void *)(object + sizeof head), size);
}

/* The word that leads to the next fiber, which points back in the word after. 0 for none. */
static size_t find_link(struct reader *reader, uintptr_t object)
{
    struct fiber first, second;
    if (!read_object(reader, object, first.words, FIBER_WORDS))
        return 0;
    for (size_t i = STACK_LIMIT + 1; i + 1 < FIBER_WORDS; i++)
        if (read_object(reader, first.words[i], second.words, FIBER_WORDS) &&
            (uint32_t)second.words[0] == (uint32_t)first.words[0] && second.words[i + 1] == object)
            return i;
    return 0;
}

/* Of the main fiber, the first word that points near the end of the process's stack is its stack's
 * end. The first string after that is the name. */
static bool learn_if_main(struct reader *reader, const struct fiber *fiber, uint32_t head)
{
    uintptr_t end = (uintptr_t)__libc_stack_end;
    struct range near_end = {end - HOST_PAGE_BYTES, end + STACK_END_SLACK_BYTES};
    char name[HOST_NAME_BYTES];
    if (fiber->words[IS_PARKED] > 1 || fiber->words[STACK_LIMIT] >= end)
        return false;
    uint32_t stack_end = STACK_LIMIT + 1;
    while (stack_end < FIBER_WORDS && !range_holds(near_end, fiber->words[stack_end]))
        stack_end++;
    for (uint32_t i = stack_end + 1; i < FIBER_WORDS; i++) {
        if (!read_string(reader, fiber->words[i], name))
            continue;
        layout.head = head;
        layout.type_id = (uint32_t)fiber->words[0];
        layout.stack_end = stack_end;
        layout.name = i;
        return true;
    }
    return false;
}

static bool read_list(struct reader *reader, uintptr_t list[LIST_WORDS])
{
    return crystal.fibers && read_object(reader, (uintptr_t)*crystal.fibers, list, LIST_WORDS);
}

/* The main fiber is among the first of the list, once the program has made it. */
static bool know_layout(struct reader *reader)
{
    static _Atomic uint32_t failures;
    uintptr_t list[LIST_WORDS];
    struct fiber fiber;
    if (layout.name || !read_list(reader, list))
        return layout.name != 0;
    for (uint32_t head = 1; head < LIST_WORDS; head++) {
        uintptr_t object = list[head];
        size_t link = find_link(reader, object);
        for (int i = 0; i < EARLY_FIBERS && read_object(reader, object, fiber.words, FIBER_WORDS);
             i++) {
            if (learn_if_main(reader, &fiber, head))
                return true;
            object = link ? fiber.words[link] : 0;
        }
    }
    if (++failures == FAILURES_TO_WARN)
        rtprof_warn("This Crystal's fibers are laid out in an unknown way, so they have no names "
                    "and an idle event loop is charged to the last one; update rtprof.");
    return false;
}

static void read_name(struct reader *reader, const struct fiber *fiber, char name[HOST_NAME_BYTES])
{
    static const char unnamed[] = "[unnamed]";
    if (!read_string(reader, fiber->words[layout.name], name) || !*name)
        memcpy(name, unnamed, sizeof unnamed);
}

/* Only the fiber whose stack the thread is on counts, so a wrong way finds nothing. */
static bool follow_way(struct reader *reader, const uintptr_t *thread, uint32_t way,
                       struct fiber *fiber)
{
    uintptr_t object = thread[way / SCHEDULER_WORDS], scheduler[SCHEDULER_WORDS];
    if (way % SCHEDULER_WORDS)
        object = read_object(reader, object, scheduler, SCHEDULER_WORDS)
                     ? scheduler[way % SCHEDULER_WORDS]
                     : 0;
    if (!read_fiber(reader, object, fiber))
        return false;
    struct range stack = {fiber->words[STACK_LIMIT], fiber->words[layout.stack_end]};
    return range_holds(stack, reader->walk->positions[0]);
}

static bool find_running(struct reader *reader, const uintptr_t *thread, struct fiber *fiber)
{
    if (layout.way && follow_way(reader, thread, layout.way, fiber))
        return true;
    for (uint32_t inner = 0; inner < SCHEDULER_WORDS; inner++) {
        for (uint32_t word = 1; word < THREAD_WORDS; word++) {
            if (follow_way(reader, thread, word * SCHEDULER_WORDS + inner, fiber)) {
                layout.way = word * SCHEDULER_WORDS + inner;
                return true;
            }
        }
    }
    return false;
}

bool fibers_name_running(const struct rtprof_walk *walk, char name[HOST_NAME_BYTES])
{
    struct reader reader = {.walk = walk};
    uintptr_t object, thread[THREAD_WORDS];
    struct fiber fiber;
    if (!walk->thread || !walk->native_count || !crystal.thread_offset || !know_layout(&reader) ||
        !read_from_thread(walk, &reader.check, &object,
                          (const char *)walk->thread + crystal.thread_offset, sizeof object) ||
        !read_object(&reader, object, thread, THREAD_WORDS) ||
        !find_running(&reader, thread, &fiber))
        return false;
    read_name(&reader, &fiber, name);
    return true;
}

static void name_stack(struct reader *reader, const struct fiber *fiber)
{
    const uintptr_t unstarted_bytes = 32;
    struct parked_registers saved;
    char name[HOST_NAME_BYTES];
    if (fiber->words[IS_PARKED] != 1 ||
        !read_from_thread(reader->walk, &reader->check, &saved, (void *)fiber->words[SAVED_SP],
                          sizeof saved))
        return;
    struct rtprof_step parked = {.sp = fiber->words[SAVED_SP] + sizeof saved,
                                 .bp = saved.frame_pointer,
                                 .stack_end = fiber->words[layout.stack_end]};
    /* One that has never run has its first function where the return address would be. */
    parked.pc = parked.stack_end - parked.sp > unstarted_bytes ? saved.return_address : 0;
    parked.sp = parked.pc ? parked.sp : fiber->words[SAVED_SP];
    read_name(reader, fiber, name);
    rtprof_heap_name_stack(&parked, &(struct rtprof_holder){"fiber", name, NULL});
}

void fibers_name_parked(void)
{
    static const struct rtprof_walk here = {.is_own_thread = true};
    struct reader reader = {.walk = &here};
    uintptr_t list[LIST_WORDS];
    struct fiber fiber;
    if (!know_layout(&reader) || !read_list(&reader, list))
        return;
    uintptr_t object = list[layout.head];
    size_t link = find_link(&reader, object);
    for (size_t count = 0; count < MOST_FIBERS && read_fiber(&reader, object, &fiber); count++) {
        name_stack(&reader, &fiber);
        object = link ? fiber.words[link] : 0;
    }
}

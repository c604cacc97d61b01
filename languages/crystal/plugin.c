/* The plugin for Crystal, which tells fibers, the event loop and classes apart. Crystal's methods
 * are native frames already, and the recorder names them. It changes nothing in the program, so it
 * may come at any time. */
#include "languages/crystal/classes.h"
#include "languages/crystal/handler/fibers.h"
#include "languages/crystal/handler/objects.h"
#include "languages/crystal/handler/stack.h"
#include "languages/crystal/handler/state.h"

static struct range range_of(const char *name)
{
    struct rtprof_symbol symbol = {.name = name};
    rtprof_find_symbols(rtprof_find_symbol(name), &symbol, 1);
    return (struct range){(uintptr_t)symbol.address, (uintptr_t)symbol.address + symbol.size};
}

static void add_event_loop(struct range code)
{
    if (code.start && crystal.event_loop_count < MAX_EVENT_LOOPS)
        crystal.event_loops[crystal.event_loop_count++] = code;
}

/* libevent's up to Crystal 1.14, and its own from then on. */
static void find_event_loops(const struct program *program)
{
    static const char own_loop[] = "*Crystal::EventLoop::";
    crystal.epoll_wait = range_of("epoll_wait");
    add_event_loop(range_of("event_base_loop"));
    for (size_t i = 0; i < program->symbol_count; i++) {
        const ElfW(Sym) *symbol = &program->symbols[i];
        const char *name = program->names + symbol->st_name;
        uintptr_t start = program->bias + symbol->st_value;
        if (strncmp(name, own_loop, sizeof own_loop - 1) == 0 &&
            (strstr(name, "#run<") || strstr(name, "#run:")))
            add_event_loop((struct range){start, start + symbol->st_size});
    }
}

/* The program's thread-local variables are at one distance from every thread's handle. */
static void find_fibers(void)
{
    static const char *const variables[] = {"Crystal::System::Thread::current_thread",
                                            "Thread::current"};
    crystal.fibers = (const void *const *)range_of("Fiber::fibers").start;
    for (size_t i = 0; i < sizeof variables / sizeof *variables && !crystal.thread_offset; i++) {
        const char *own =
            rtprof_find_symbol(variables[i]) ? dlsym(RTLD_DEFAULT, variables[i]) : NULL;
        crystal.thread_offset = own ? own - (const char *)pthread_self() : 0;
    }
}

static void describe_heap(void)
{
    fibers_name_parked();
    crystal_type_buffers();
}

const char *rtprof_plugin_init(void)
{
    static const struct rtprof_plugin plugin = {.size = sizeof plugin,
                                                .name = "crystal",
                                                .walk = crystal_walk,
                                                .object_type = crystal_object_type,
                                                .describe_heap = describe_heap};
    struct program program;
    if (crystal.program.end || !program_read(&program))
        return NULL;
    crystal.program = (struct range){program.text.code_start, program.text.code_end};
    if (!range_holds(crystal.program, (uintptr_t)rtprof_find_symbol("_fiber_get_stack_top")))
        return "Crystal's fibers and classes are not shown, since its code is in a library.";
    find_event_loops(&program);
    find_fibers();
    bool has_memory = classes_find(&program);
    if (!rtprof_plugin_add(&plugin))
        return "There are too many plugins, so Crystal's fibers and classes are not shown.";
    if (!has_memory)
        return "Memory ran out, so Crystal's classes are not shown; raise `ulimit -v`.";
    if (!crystal.fibers || !crystal.thread_offset)
        return "Crystal's fibers are not shown, since the program lacks the symbols Fiber::fibers "
               "and Thread's current one; do not strip it.";
    return NULL;
}

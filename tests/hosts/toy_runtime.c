/* A runtime with its own plugin: typed objects, a named slot, and fibers whose stacks it gives to
 * the collector. Run it under rt-record, which gets two snapshots. */
#include "host.h"

#include <gc/gc_mark.h>
#include <rtprof.h>
#include <rtprof/plugin.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    NOTE = 0x1001,
    NAMELESS = 0x2001,
    STACK_BYTES = 64 << 10,
    FIBERS = 30,
    BUFFER_BYTES = 16 << 10,
};

struct object {
    uintptr_t tag;
    struct object *next;
    void *data;
};

static struct fiber {
    ucontext_t context;
    struct rtprof_step parked;
} * fibers;

static ucontext_t scheduler;
static size_t fiber_count, note_bytes, data_bytes;
static GC_push_other_roots_proc push_threads;
struct object *settings, *notes, *nameless;

static __attribute__((noinline)) void park(void)
{
    struct fiber *fiber = &fibers[fiber_count - 1];
    void *const *frame = __builtin_frame_address(0);
    fiber->parked.bp = (uintptr_t)frame[0];
    fiber->parked.pc = (uintptr_t)frame[1];
    fiber->parked.sp = (uintptr_t)__builtin_dwarf_cfa();
    swapcontext(&fiber->context, &scheduler);
}

SITE void wait_for_mail(void)
{
    char *volatile buffer = GC_MALLOC_ATOMIC(BUFFER_BYTES - 1);
    buffer += 100;
    park();
    (void)buffer;
}

SITE void wait_for_time(void)
{
    char *volatile buffer = GC_MALLOC_ATOMIC(BUFFER_BYTES - 1);
    park();
    (void)buffer;
}

static void spawn(void (*body)(void))
{
    struct fiber *fiber = &fibers[fiber_count++];
    char *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(stack != MAP_FAILED && getcontext(&fiber->context) == 0);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    fiber->parked.stack_end = (uintptr_t)stack + STACK_BYTES;
    makecontext(&fiber->context, body, 0);
    swapcontext(&scheduler, &fiber->context);
}

static void push_fibers(void)
{
    for (size_t i = 0; i < fiber_count; i++)
        GC_push_all_eager((void *)fibers[i].parked.sp, (void *)fibers[i].parked.stack_end);
    push_threads();
}

static const char *object_type(const void *object, size_t size)
{
    struct rtprof_object found;
    (void)size;
    if (!rtprof_object_find(object, &found) || found.kind != RTPROF_KIND_NORMAL)
        return NULL;
    uintptr_t tag = *(const uintptr_t *)object;
    return tag == NOTE ? "Note" : tag == NAMELESS ? "?7" : NULL;
}

static void describe_heap(void)
{
    rtprof_heap_name_slot(&settings->next, &(struct rtprof_holder){"option", "history", NULL});
    for (size_t i = 0; i < fiber_count; i++)
        rtprof_heap_name_stack(&fibers[i].parked, &(struct rtprof_holder){"fiber", "worker", NULL});
}

static inline __attribute__((always_inline)) void add(struct object **list, uintptr_t tag,
                                                      size_t extra_bytes)
{
    struct object *object = GC_MALLOC(sizeof *object);
    CHECK(object);
    *object = (struct object){tag, *list, extra_bytes ? GC_MALLOC_ATOMIC(extra_bytes - 1) : NULL};
    *list = object;
}

SITE void add_notes(struct object **list, int count)
{
    for (int i = 0; i < count; i++) {
        add(list, NOTE, 256);
        note_bytes += GC_size(*list);
        data_bytes += GC_size((*list)->data);
    }
}

SITE void add_nameless(int count)
{
    for (int i = 0; i < count; i++)
        add(&nameless, NAMELESS, 0);
}

int main(void)
{
    GC_INIT();
    CHECK(rtprof_plugin_add(&(struct rtprof_plugin){.size = sizeof(struct rtprof_plugin),
                                                    .name = "toy",
                                                    .object_type = object_type,
                                                    .describe_heap = describe_heap}));
    CHECK(fibers = calloc(FIBERS, sizeof *fibers));
    push_threads = GC_get_push_other_roots();
    GC_set_push_other_roots(push_fibers);
    GC_disable();
    for (int i = 0; i < FIBERS; i++)
        spawn(i % 3 ? wait_for_mail : wait_for_time);
    GC_enable();
    add(&settings, 0, 0);
    add_notes(&settings->next, 1000);
    add_notes(&notes, 2000);
    add_nameless(3000);
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    printf("first_notes %zu\nfirst_data %zu\n", note_bytes, data_bytes);
    add_notes(&notes, 500);
    printf("notes %zu\ndata %zu\n", note_bytes, data_bytes);
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
}

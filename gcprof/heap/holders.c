#include "gcprof/heap/holders.h"

#include <string.h>

#include "gcprof/heap/index.h"
#include "gcprof/heap/objects.h"
#include "gcprof/heap/output.h"
#include "gcprof/heap/pointers.h"
#include "gcprof/heap/word_map.h"
#include "runtime/handler/unwind/unwind.h"
#include "runtime/plugins/handler/table.h"

enum {
    SCRATCH_BYTES_PER_MAP = 1 << 20,
};

struct named_stack {
    struct rtprof_step parked;
    struct rtprof_holder holder;
    bool is_written;
};

static struct {
    struct word_map objects; /* a set, by address */
    struct word_map stacks;  /* by end */
    char *scratch;
    size_t scratch_bytes;
} holders;

void *rtprof_heap_scratch(size_t size)
{
    size = round_up(size ? size : 1, _Alignof(max_align_t));
    if (size > holders.scratch_bytes) {
        holders.scratch_bytes = max_u64(size, SCRATCH_BYTES_PER_MAP);
        holders.scratch = child_map(holders.scratch_bytes);
    }
    holders.scratch_bytes -= size;
    return holders.scratch + holders.scratch_bytes;
}

static void copy_text(char *to, size_t capacity, const char *text)
{
    if (text)
        memcpy(to, text, strnlen(text, capacity - 1));
}

static struct transfer_root root_of(enum root_kind kind, const struct rtprof_holder *holder)
{
    struct transfer_root root = {.kind = kind, .start = (uintptr_t)holder->identity, .count = 1};
    copy_text(root.word, sizeof root.word, holder->kind);
    copy_text(root.name, sizeof root.name, holder->name);
    return root;
}

void holders_begin_slots(const struct rtprof_holder *holder)
{
    struct transfer_root root = root_of(ROOT_VARIABLE, holder);
    root.is_slot = true;
    output_begin_root(&root);
}

void rtprof_heap_name_slot(const void *slot, const struct rtprof_holder *holder)
{
    int64_t edge = objects_index() ? pointers_take_slot((uintptr_t)slot) : NO_EDGE;
    if (edge == NO_EDGE)
        return;
    holders_begin_slots(holder);
    output_root_pointer(0, (uint32_t)edge);
}

void rtprof_heap_name_object(const void *object, const struct rtprof_holder *holder)
{
    struct object found;
    if (!objects_index() || !heap_index_find(objects_index(), (uintptr_t)object, &found) ||
        word_map_get(&holders.objects, found.address))
        return;
    word_map_put(&holders.objects, found.address, true);
    struct transfer_root root = root_of(ROOT_VARIABLE, holder);
    output_begin_root(&root);
    output_root_pointer(0, edge_to(found.number, false));
}

void rtprof_heap_name_stack(const struct rtprof_step *parked, const struct rtprof_holder *holder)
{
    if (!objects_index() || parked->sp >= parked->stack_end ||
        word_map_get(&holders.stacks, parked->stack_end))
        return;
    struct named_stack *stack = rtprof_heap_scratch(sizeof *stack);
    *stack = (struct named_stack){
        .parked = *parked,
        .holder = {rtprof_keep_text(holder->kind), rtprof_keep_text(holder->name), NULL}};
    word_map_put(&holders.stacks, parked->stack_end, (uintptr_t)stack);
}

/* Returns whether there were any. */
static bool write_frames(const struct rtprof_step *parked)
{
    uint64_t frames[MAX_PARKED_FRAMES];
    uintptr_t positions[MAX_PARKED_FRAMES];
    struct stack stack = {.frames = frames, .positions = positions};
    struct stack_bounds bounds = {.top = parked->stack_end,
                                  .verified = parked->stack_end,
                                  .floor = excess(parked->sp, PAGE_BYTES)};
    struct unwind_request request = {
        .start = {.pc = parked->pc, .sp = parked->sp, .bp = parked->bp},
        .bounds = &bounds,
        .max_depth = MAX_PARKED_FRAMES};
    if (parked->pc)
        unwind_cached(&request, &stack);
    output_frames(frames, stack.depth);
    return stack.depth > 0;
}

bool holders_begin_stack(uintptr_t end)
{
    struct named_stack *stack = (struct named_stack *)word_map_get(&holders.stacks, end);
    if (!stack)
        return false;
    struct transfer_root root = root_of(ROOT_STACK, &stack->holder);
    root.count = !stack->is_written;
    stack->is_written = true;
    root.has_frames = write_frames(&stack->parked);
    output_begin_root(&root);
    return true;
}

static void ask_for_name(const struct rtprof_object *object)
{
    char name[ROOT_NAME_SIZE] = "";
    const void *named = NULL;
    if (plugins_name_object(object->start, object->size, name, sizeof name, &named))
        rtprof_heap_name_object(named, &(struct rtprof_holder){"variable", name, named});
}

void holders_describe(const struct heap_index *index)
{
    bool names_objects = false;
    objects_use_index(index);
    EACH_PLUGIN(i) {
        names_objects |= plugins[i]->name_object != NULL;
        if (plugins[i]->describe_heap)
            plugins[i]->describe_heap();
    }
    if (names_objects)
        rtprof_heap_each(ask_for_name);
}

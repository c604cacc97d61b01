#include "gcprof/heap/pointers.h"

#include "gcprof/binding/collector.h"
#include "gcprof/heap/index.h"
#include "gcprof/heap/mark_stack.h"
#include "gcprof/heap/output.h"
#include "gcprof/heap/word_map.h"
#include "runtime/handler/memory.h"

enum {
    DISPLACEMENTS = 4096,
    MARK_STACK_ENTRIES = 1 << 16,
    WORD_BITS = 64,
};

enum displacement {
    DISPLACEMENT_UNTRIED,
    DISPLACEMENT_VALID,
    DISPLACEMENT_INVALID,
};

static struct {
    const struct heap_index *index;
    bool takes_any_interior;
    unsigned gaps;
    struct mark_entry *mark_stack;
    uint8_t *displacements; /* enum displacement */
    const GC_mark_proc *procedures;
    const struct roots *roots;
    const struct block *described_block;
    GC_word descriptor;
    struct word_map taken_slots;
    uint8_t *has_taken_slots; /* a bit for each object, which spares the others that map */
    bool is_in_such_object;
} scan;

static struct GC_ms_entry *mark_stack_at(size_t index)
{
    return (struct GC_ms_entry *)&scan.mark_stack[index];
}

/* Has the collector mark the object anew through `pointer`. Returns the descriptor that it pushed,
 * or 0. */
static GC_word try_marking(const struct object *object, uintptr_t pointer)
{
    collector.clear_mark_bit((void *)object->address);
    struct GC_ms_entry *top = collector.mark_and_push((void *)pointer, mark_stack_at(0),
                                                      mark_stack_at(MARK_STACK_ENTRIES), NULL);
    return top == mark_stack_at(1) ? scan.mark_stack[1].descriptor : 0;
}

static bool is_registered_displacement(const struct object *object, size_t offset)
{
    if (offset >= DISPLACEMENTS)
        return false;
    if (scan.displacements[offset] == DISPLACEMENT_UNTRIED) {
        try_marking(object, object->address + offset);
        bool is_valid = collector.is_marked((void *)object->address);
        scan.displacements[offset] = is_valid ? DISPLACEMENT_VALID : DISPLACEMENT_INVALID;
        collector.set_mark_bit((void *)object->address);
    }
    return scan.displacements[offset] == DISPLACEMENT_VALID;
}

int64_t pointers_follow(uintptr_t word, bool is_in_stack)
{
    struct object target;
    if (!heap_index_find(scan.index, word, &target))
        return NO_EDGE;
    /* A registered displacement is a tag, and as deliberate as a pointer to the start. */
    if (word == target.address ||
        (!scan.takes_any_interior && is_registered_displacement(&target, word - target.address)))
        return edge_to(target.number, false);
    return scan.takes_any_interior || is_in_stack ? (int64_t)edge_to(target.number, true) : NO_EDGE;
}

int64_t pointers_take_slot(uintptr_t slot)
{
    struct object owner;
    bool is_in_heap = heap_index_find(scan.index, slot, &owner);
    if (slot % sizeof slot || pointers_slot_is_taken(slot) ||
        (!is_in_heap && !memory_is_readable(slot)))
        return NO_EDGE;
    int64_t edge = pointers_follow(*(const uintptr_t *)slot, false);
    if (edge == NO_EDGE)
        return NO_EDGE;
    word_map_put(&scan.taken_slots, slot, true);
    if (is_in_heap)
        scan.has_taken_slots[owner.number / 8] |= (uint8_t)(1U << owner.number % 8);
    return edge;
}

bool pointers_slot_is_taken(uintptr_t slot)
{
    return word_map_get(&scan.taken_slots, slot);
}

static void follow(void *word)
{
    int64_t edge = pointers_follow((uintptr_t)word, false);
    if (edge != NO_EDGE)
        output_edge((uint32_t)edge);
}

static void follow_slot(void *const *slot)
{
    if (!scan.is_in_such_object || !pointers_slot_is_taken((uintptr_t)slot))
        follow(*slot);
}

static void scan_words(const struct object *object, size_t size)
{
    void *const *words = (void *const *)object->address;
    for (size_t i = 0; i < min_u64(size, object->block->object_bytes) / sizeof *words; i++)
        follow_slot(&words[i]);
}

static void scan_bitmap(const struct object *object, GC_word bitmap)
{
    void *const *words = (void *const *)object->address;
    for (size_t i = 0; bitmap && i < object->block->object_bytes / sizeof *words; i++, bitmap <<= 1)
        if (bitmap >> (WORD_BITS - 1))
            follow_slot(&words[i]);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the collector fixes the signature
static struct GC_ms_entry *mark_nothing(GC_word *object, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word environment)
{
    (void)object, (void)limit, (void)environment;
    return top;
}

/* Registers one more procedure, and looks where the collector put it. */
static const GC_mark_proc *find_procedures(void)
{
    const GC_mark_proc *slot = (const GC_mark_proc *)scan.roots->collector_data_start;
    const GC_mark_proc *end = (const GC_mark_proc *)scan.roots->collector_data_end;
    unsigned index = slot ? collector.new_proc_inner(mark_nothing) : 0;
    for (; slot && slot + 1 <= end; slot++)
        if (*slot == mark_nothing)
            return slot - index;
    return NULL;
}

/* The collector's own procedures, for typed objects, mark without a call that could be diverted. */
static void run_procedure(const struct object *object, GC_word descriptor)
{
    if (!scan.procedures && !(scan.gaps & GAP_MARK_PROCEDURES))
        scan.procedures = find_procedures();
    GC_word index = descriptor >> GC_DS_TAG_BITS & (GC_MAX_MARK_PROCS - 1);
    GC_mark_proc procedure = scan.procedures ? scan.procedures[index] : NULL;
    if (procedure && !collector_holds((uintptr_t)procedure)) {
        procedure((GC_word *)object->address, mark_stack_at(0), mark_stack_at(MARK_STACK_ENTRIES),
                  descriptor >> (GC_DS_TAG_BITS + GC_LOG_MAX_MARK_PROCS));
        return;
    }
    scan.gaps |= scan.procedures ? 0 : GAP_MARK_PROCEDURES;
    scan_words(object, SIZE_MAX);
}

/* One on a free list has a link where its type would be, and may have no descriptor. */
static GC_word own_descriptor(const struct object *object, GC_word descriptor)
{
    GC_signed_word offset = (GC_signed_word)descriptor - GC_DS_PER_OBJECT;
    if (offset >= 0)
        return *(const GC_word *)(object->address + (size_t)offset);
    uintptr_t type = *(const uintptr_t *)object->address;
    uintptr_t place = type - (uintptr_t)(offset + GC_INDIR_PER_OBJ_BIAS);
    return type && memory_is_readable(place) ? *(const GC_word *)place : 0;
}

void pointers_scan(const struct object *object)
{
    if (object->block != scan.described_block) {
        scan.described_block = object->block;
        scan.descriptor = try_marking(object, object->address);
    }
    scan.is_in_such_object = scan.has_taken_slots[object->number / 8] >> object->number % 8 & 1;
    GC_word descriptor = scan.descriptor;
    if ((descriptor & GC_DS_TAGS) == GC_DS_PER_OBJECT)
        descriptor = own_descriptor(object, descriptor);
    if ((descriptor & GC_DS_TAGS) == GC_DS_LENGTH)
        scan_words(object, descriptor);
    else if ((descriptor & GC_DS_TAGS) == GC_DS_BITMAP)
        scan_bitmap(object, descriptor & ~(GC_word)GC_DS_TAGS);
    else if ((descriptor & GC_DS_TAGS) == GC_DS_PROC)
        run_procedure(object, descriptor);
    else
        scan_words(object, SIZE_MAX);
}

void pointers_prepare(const struct heap_index *index, const struct roots *roots)
{
    scan.index = index;
    scan.roots = roots;
    scan.takes_any_interior = collector.get_all_interior_pointers();
    scan.mark_stack = child_map(MARK_STACK_ENTRIES * sizeof *scan.mark_stack);
    scan.displacements = child_map(DISPLACEMENTS);
    scan.has_taken_slots = child_map(index->objects / 8 + 1);
    roots_divert_marking = follow;
}

unsigned pointers_gaps(void)
{
    return scan.gaps;
}

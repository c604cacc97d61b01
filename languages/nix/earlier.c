#include "languages/nix/earlier.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/common.h"
#include "languages/nix/layout.h"
#include "languages/nix/marking.h"

enum {
    CHUNK_ALIGNMENT = 16,
    LARGEST_NODE_CHUNK = 144,
    PREVIOUS_IS_IN_USE = 1,
    HAS_PARENT = 1, /* in the low bit of a node's address */
    PIECE_BYTES = 1 << 16,
};

/* In order. Without leaves, which are the only nodes that the parser frees. */
static ARRAY(uintptr_t) nodes;

/* `words` is a copy, and begins at a chunk's size. */
static bool is_node_in_use(const uintptr_t *words)
{
    size_t size = words[0] & ~(size_t)(CHUNK_ALIGNMENT - 1);
    if (size - CHUNK_ALIGNMENT > LARGEST_NODE_CHUNK - CHUNK_ALIGNMENT)
        return false;
    const struct node_class *type = class_of_vtable(words[1]);
    return type && type->id < CLASS_VAR && (words[size / sizeof *words] & PREVIOUS_IS_IN_USE);
}

/* Through a copy, since another thread's free may shrink the heap. The copy is on the stack, where
 * it cannot be found itself. */
static bool search(struct range heap)
{
    uintptr_t words[(PIECE_BYTES + LARGEST_NODE_CHUNK) / sizeof(uintptr_t)];
    for (uintptr_t at = heap.start + sizeof at; at < heap.end; at += PIECE_BYTES) {
        memset(words, 0, sizeof words);
        if (!rtprof_copy_memory(words, (const void *)at, min_u64(sizeof words, heap.end - at)))
            return false;
        for (size_t offset = 0; offset < PIECE_BYTES; offset += CHUNK_ALIGNMENT)
            if (is_node_in_use(&words[offset / sizeof at]) &&
                !ARRAY_PUSH(&nodes, at + offset + sizeof at))
                return false;
    }
    return true;
}

static bool find_nodes(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    struct range heap = {0};
    char line[512], *dash;
    while (maps && fgets(line, sizeof line, maps)) {
        if (!strstr(line, " [heap]\n"))
            continue;
        uintptr_t start = strtoul(line, &dash, 16);
        heap = (struct range){heap.start ? heap.start : start, strtoul(dash + 1, NULL, 16)};
    }
    if (maps)
        fclose(maps);
    return search(heap) && nodes.count;
}

static uintptr_t node_at(size_t index)
{
    return nodes.items[index] & ~(uintptr_t)HAS_PARENT;
}

static void note_parent(uintptr_t child)
{
    size_t index;
    PARTITION_POINT(index, nodes.count, node_at(index) < child);
    if (index < nodes.count && node_at(index) == child)
        nodes.items[index] |= HAS_PARENT;
}

static const char *check_nodes(uintptr_t state)
{
    const char *problem = NULL;
    for (size_t i = 0; i < nodes.count && !problem; i++) {
        struct node_class *type = class_of_vtable(word_at(node_at(i)));
        if (!type->is_checked)
            problem = layout_check_node(type, node_at(i), state);
    }
    return problem;
}

static void mark_trees(uintptr_t state)
{
    for (size_t i = 0; i < nodes.count; i++) {
        marking_each_child(node_at(i), state, note_parent);
        /* A let visits its bindings, but not the node that holds them. */
        if (class_of_vtable(word_at(node_at(i)))->id == CLASS_LET)
            note_parent(word_at(node_at(i) + FIRST_FIELD));
    }
    for (size_t i = 0; i < nodes.count; i++)
        if (!(nodes.items[i] & HAS_PARENT))
            marking_revisit(node_at(i), state);
}

const char *earlier_code_mark(uintptr_t state)
{
    bool has_found = find_nodes();
    const char *problem = check_nodes(state);
    if (!problem && has_found && nix.layout.attrs_map && !nix.layout.has_pools)
        mark_trees(state);
    else if (!problem)
        rtprof_warn("The code that this Nix parsed before the recording began cannot be found, so "
                    "it has no frames; start Nix under rt-record.");
    ARRAY_FREE(&nodes);
    return problem;
}

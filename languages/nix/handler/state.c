#include "languages/nix/handler/state.h"

struct nix nix;

static void enter_at(const uintptr_t *vtable, struct node_class *class)
{
    size_t place = class_place((uintptr_t)vtable);
    while (nix.by_vtable[place])
        place = (place + 1) % CLASS_PLACES;
    nix.by_vtable[place] = class;
}

void class_enter(struct node_class *class)
{
    enter_at(class->vtable, class);
    enter_at(class->marked.slots, class);
}

enum class_id class_at(struct reader *reader, uintptr_t node)
{
    const struct node_class *class = class_of_vtable(peek_word(reader, node));
    return class ? class->id : CLASS_COUNT;
}

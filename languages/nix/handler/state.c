#include "languages/nix/handler/state.h"

struct nix nix;

static void enter_at(const uintptr_t *vtable, struct node_class *type)
{
    size_t place = class_place((uintptr_t)vtable);
    while (nix.by_vtable[place])
        place = (place + 1) % CLASS_PLACES;
    nix.by_vtable[place] = type;
}

void class_enter(struct node_class *type)
{
    enter_at(type->vtable, type);
    enter_at(type->marked.slots, type);
}

enum class_id class_at(struct reader *reader, uintptr_t node)
{
    const struct node_class *type = class_of_vtable(peek_word(reader, node));
    return type ? type->id : CLASS_COUNT;
}

#include "languages/nix/handler/stack.h"

#include "languages/nix/handler/names.h"

static rtprof_frame frame_of_trampoline(struct reader *reader, unsigned trampoline,
                                        uintptr_t position)
{
    if (trampoline >= FIRST_BUILTIN)
        return names_frame_of_builtin(trampoline);
    /* The unwinder has just read the word beside this one. */
    return names_frame_of_node(reader, reader->is_on_other_thread ? peek_word(reader, position)
                                                                  : word_at(position));
}

static void add_frame(struct rtprof_walk *walk, rtprof_frame frame, size_t runner)
{
    if (!frame)
        return;
    if (walk->count == walk->capacity) {
        walk->is_capped = true;
        return;
    }
    walk->frames[walk->count] = frame;
    walk->runners[walk->count++] = (uint32_t)runner;
}

void nix_stack_walk(struct rtprof_walk *walk)
{
    static const struct rtprof_procedure outside = {"[outside expressions]",
                                                    .roles = RTPROF_ROLE_LIBRARY};
    if (!nix.state)
        return;
    struct reader reader = {.is_on_other_thread = !walk->is_own_thread};
    for (size_t i = 0; i < walk->native_count; i++) {
        unsigned trampoline;
        if (trampoline_is_calling(walk->addresses[i], &trampoline)) {
            add_frame(walk, frame_of_trampoline(&reader, trampoline, walk->positions[i]), i);
        } else if (!walk->count && range_holds(nix.parser, walk->addresses[i]) &&
                   i + 1 < walk->native_count) {
            struct range frame = {walk->positions[i], walk->positions[i + 1]};
            add_frame(walk, names_frame_of_parser(&reader, frame), i);
        }
    }
    if (!walk->count && walk->is_whole && walk->thread == nix.thread)
        add_frame(walk, rtprof_frame_named(&outside), walk->native_count);
    for (size_t i = 0; walk->count && i < walk->native_count; i++)
        walk->is_plumbing[i] = !range_holds(nix.collector, walk->addresses[i]);
}

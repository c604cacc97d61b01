#include "languages/crystal/handler/stack.h"

#include "languages/crystal/handler/fibers.h"
#include "languages/crystal/handler/state.h"

/* The number of frames, from the leaf, that are the event loop's. Crystal's own loop is inlined in
 * a release build, and then only its wait is known. */
static size_t count_loop_frames(const struct rtprof_walk *walk)
{
    for (size_t i = 0; i < walk->native_count; i++) {
        for (size_t k = 0; k < crystal.event_loop_count; k++)
            if (range_holds(crystal.event_loops[k], walk->addresses[i]))
                return i + 1;
    }
    for (size_t i = 0; i + 1 < walk->native_count; i++) {
        if (range_holds(crystal.program, walk->addresses[i]))
            break;
        if (range_holds(crystal.epoll_wait, walk->addresses[i]) &&
            range_holds(crystal.program, walk->addresses[i + 1]))
            return i + 1;
    }
    return 0;
}

/* The loop runs on the stack of whichever fiber yielded last, and that fiber is not to blame. */
static void show_as_loop(struct rtprof_walk *walk, size_t loop_frames)
{
    bool is_blocked = !walk->is_own_thread;
    size_t first_hidden = is_blocked ? 0 : loop_frames;
    struct rtprof_procedure loop = {.name = is_blocked ? "[idle]" : "[event loop]",
                                    .roles = RTPROF_ROLE_LIBRARY};
    rtprof_frame frame = rtprof_frame_named(&loop);
    if (!frame || !walk->capacity)
        return;
    for (size_t i = first_hidden; i < walk->native_count; i++)
        walk->is_plumbing[i] = true;
    walk->frames[0] = frame;
    walk->runners[0] = (uint32_t)first_hidden;
    walk->count = 1;
}

void crystal_walk(struct rtprof_walk *walk)
{
    char name[HOST_NAME_BYTES];
    if (!fibers_name_running(walk, name))
        return;
    size_t loop_frames = count_loop_frames(walk);
    if (loop_frames)
        show_as_loop(walk, loop_frames);
    else
        rtprof_walk_label(walk, "fiber", name);
}

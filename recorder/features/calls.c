#include "recorder/features/calls.h"

#include "recorder/features/call_arena.h"
#include "recorder/file/warnings.h"
#include "recorder/image/frames.h"
#include "recorder/image/messages.h"

static const uint64_t reading_period_ns = NS_PER_SECOND;

/* NULL when there is nothing to read. */
static struct arena_view *view_of(const struct image *image)
{
    struct arena_view *view = image->extensions[RECORDS_CALLS];
    return view && !view->is_over ? view : NULL;
}

/* A lane that had stopped before the ring was drained can hold nothing that is still undefined. */
static void read_all_lanes(struct arena_view *view, bool has_ended)
{
    bool had_stopped[MAX_BLOCKS];
    uint32_t end = (uint32_t)min_u64(view->arena->blocks_end, view->block_count);
    for (uint32_t i = 0; i < end; i++)
        had_stopped[i] = view->arena->states[i] > LANE_RUNNING;
    if (!has_ended)
        image_drain(view->image, false);
    for (uint32_t i = 0; i < end; i++)
        arena_read_lane(view, i,
                        has_ended || (had_stopped[i] && view->arena->states[i] > LANE_RUNNING));
    arena_write_losses(view);
    view->read_ns = monotonic_ns();
    view->is_over = view->image->recorder->has_reached_limit;
}

static bool on_message(struct image *image, const struct message *message)
{
    if ((message->type != MESSAGE_NEW_PAIR && message->type != MESSAGE_LANE_STOPPED) ||
        message->size < sizeof(uint64_t))
        return false;
    struct arena_view *view = view_of(image);
    uint64_t word = *(const uint64_t *)message->body;
    if (view && message->type == MESSAGE_NEW_PAIR)
        arena_name_pair(view, word);
    else if (view && word < view->block_count && view->arena->states[word] > LANE_RUNNING)
        arena_read_lane(view, word, true);
    return true;
}

static void take_arena(struct image *image, int fd)
{
    if (!image->extensions[RECORDS_CALLS])
        image->extensions[RECORDS_CALLS] = arena_view_open(image, fd);
    if (!image->extensions[RECORDS_CALLS])
        recorder_warn(image->recorder,
                      "The calls of process %d are not counted: its shared memory is unusable.",
                      image->pid);
}

static const char *name_function(struct image *image, uint64_t address)
{
    image_drain(image, false);
    uint32_t place = image_place(image, FRAME_VALUE(address));
    const char *name = catalog_function_at(&image->recorder->catalog, place).function;
    return name ? name : "";
}

// NOLINTBEGIN(readability-non-const-parameter): the signature of every extension
static bool on_request(struct recorder *recorder, struct image *image,
                       const struct request *request, int *fds, int *connection)
{
    (void)recorder;
    const char *answer = "";
    if (request->type != REQUEST_CALL_ARENA && request->type != REQUEST_FUNCTION_NAME)
        return false;
    if (image && request->type == REQUEST_CALL_ARENA)
        take_arena(image, fds[0]);
    else if (image)
        answer = name_function(image, request->values[0]);
    extension_reply(*connection, answer);
    return true;
}
// NOLINTEND(readability-non-const-parameter)

static void on_flush(struct recorder *recorder)
{
    ARRAY_EACH(image, &recorder->images) {
        struct arena_view *view = view_of(*image);
        if (view &&
            (recorder->has_reached_limit || monotonic_ns() - view->read_ns >= reading_period_ns))
            read_all_lanes(view, false);
    }
}

static void on_file_end(struct recorder *recorder)
{
    ARRAY_EACH(image, &recorder->images)
        if (view_of(*image))
            read_all_lanes(view_of(*image), false);
}

static void on_image_end(struct image *image)
{
    if (view_of(image))
        read_all_lanes(view_of(image), true);
    if (image->extensions[RECORDS_CALLS])
        arena_view_close(image->extensions[RECORDS_CALLS]);
    image->extensions[RECORDS_CALLS] = NULL;
}

const struct recorder_extension calls_recorder = {.on_message = on_message,
                                                  .on_request = on_request,
                                                  .on_flush = on_flush,
                                                  .on_file_end = on_file_end,
                                                  .on_image_end = on_image_end};

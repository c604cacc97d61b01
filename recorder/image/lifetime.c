#include "recorder/image/lifetime.h"

#include <unistd.h>

#include "recorder/file/descriptors.h"
#include "recorder/image/extension.h"
#include "recorder/image/held_samples.h"
#include "recorder/image/live_objects.h"
#include "recorder/image/malloc_blocks.h"
#include "recorder/image/mappings.h"
#include "recorder/image/messages.h"
#include "recorder/image/sources.h"
#include "recorder/image/threads.h"
#include "recorder/image/totals.h"

static bool enlist(struct recorder *recorder, struct image *image)
{
    image->recorder = recorder;
    pthread_mutex_lock(&recorder->rings_lock);
    bool ok = ARRAY_PUSH(&recorder->images, image);
    pthread_mutex_unlock(&recorder->rings_lock);
    return ok;
}

static void delist(struct recorder *recorder, const struct image *image)
{
    pthread_mutex_lock(&recorder->rings_lock);
    ARRAY_EACH(entry, &recorder->images)
        if (*entry == image)
            *entry = recorder->images.items[--recorder->images.count];
    pthread_mutex_unlock(&recorder->rings_lock);
}

struct image *image_open(struct recorder *recorder, pid_t pid, const struct request *hello,
                         int ring_fd, int pidfd)
{
    struct image *image = calloc(1, sizeof *image);
    /* The second thread reads it as soon as the image is enlisted. */
    if (image)
        image->pid = pid;
    if (!image || !ring_reader_open(&image->reader, ring_fd) || !enlist(recorder, image)) {
        if (image)
            ring_reader_close(&image->reader);
        free(image);
        if (pidfd >= 0)
            close(pidfd);
        return NULL;
    }
    image->parent_pid = (pid_t)(hello->values[0] & INT32_MAX);
    image->pidfd = descriptor_keep_if_plenty(pidfd);
    image_start_totals(image);
    memcpy(image->command, hello->text, sizeof image->command - 1);
    recorder->images_seen++;
    image_file_id(image);
    return image;
}

void image_begin_file(struct image *image, const catalog_stacks *old_stacks)
{
    image->file_id = 0;
    image_totals_begin_file(image);
    image_file_id(image);
    image_threads_begin_file(image);
    recent_stacks_free(&image->allocating_stacks);
    live_objects_carry_over(image, old_stacks);
    malloc_blocks_carry_over(image, old_stacks);
    image->resident.written_bytes = 0;
}

void image_close(struct image *image)
{
    struct recorder *recorder = image->recorder;
    /* First, so that nothing is added to its backlog after the last drain. */
    delist(recorder, image);
    image_drain(image, true);
    held_samples_release(image);
    CALL_EXTENSIONS(recorder, on_image_end, image);
    image_write_totals(image, true);
    image_forget_threads(image);
    while (image->mappings.count)
        image_unmap_module(image, image->mappings.items[0].start);
    ARRAY_FREE(&image->mappings);
    ARRAY_FREE(&image->live);
    ARRAY_FREE(&image->held_samples);
    malloc_blocks_free(image);
    address_index_free(&image->live_by_address);
    map_free(&image->definitions_seen);
    map_free(&image->frame_places);
    recent_stacks_free(&image->allocating_stacks);
    map_free(&image->names);
    sources_free(image);
    map_free(&image->label_sets);
    ring_reader_close(&image->reader);
    if (image->pidfd >= 0)
        close(image->pidfd);
    free(image);
}

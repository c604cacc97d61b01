#include "recorder/image/image.h"

struct image *image_find(const struct recorder *recorder, pid_t pid)
{
    ARRAY_EACH(image, &recorder->images)
        if ((*image)->pid == pid)
            return *image;
    return NULL;
}

uint32_t image_file_id(struct image *image)
{
    if (image->file_id)
        return image->file_id;
    struct writer *writer = &image->recorder->writer;
    image->file_id = catalog_next_id(&image->recorder->catalog, RECORD_PROCESS);
    write_record(writer, RECORD_PROCESS, 4);
    write_uint(writer, image->file_id);
    write_uint(writer, (uint64_t)image->pid);
    write_uint(writer, (uint64_t)image->parent_pid);
    write_text(writer, image->command);
    return image->file_id;
}

void image_forget_places(struct image *image)
{
    map_free(&image->frame_places);
    recent_stacks_free(&image->allocating_stacks);
    MAP_EACH(entry, &image->threads)
        ((struct image_thread *)entry->value)->previous.count = 0;
}

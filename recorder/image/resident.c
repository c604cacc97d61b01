#include "recorder/image/resident.h"

#include <stdio.h>
#include <unistd.h>

#include "base/common.h"
#include "base/small_file.h"

enum {
    LEAST_PERIOD_MS = 50,
    NOTED_CHANGE_SHARE = 64 /* one part in so many */
};

uint64_t image_resident_bytes(struct image *image)
{
    if (image->resident.is_fresh)
        return image->resident.bytes;
    image->resident.is_fresh = true;
    char path[64], text[128] = "";
    snprintf(path, sizeof path, "/proc/%d/statm", image->pid);
    /* Not kept open: descriptors limit how many processes can be followed. */
    read_small_file(path, text, sizeof text);
    char *field = strchrnul(text, ' ');
    image->resident.bytes = strtoull(field, &field, 10) * (uint64_t)getpagesize();
    image->resident.shared_bytes = strtoull(field, NULL, 10) * (uint64_t)getpagesize();
    return image->resident.bytes;
}

void image_note_resident(struct image *image)
{
    struct recorder *recorder = image->recorder;
    uint64_t now_ns = monotonic_ns();
    if (now_ns - image->resident.read_ns < LEAST_PERIOD_MS * NS_PER_MS ||
        recorder->has_reached_limit)
        return;
    image->resident.read_ns = now_ns;
    uint64_t bytes = image_resident_bytes(image), written = image->resident.written_bytes;
    if (!bytes || excess(bytes, written) + excess(written, bytes) <= written / NOTED_CHANGE_SHARE)
        return;
    image->resident.written_bytes = bytes;
    const uint64_t fields[] = {excess(now_ns, recorder->writer.start_ns) / NS_PER_US,
                               image_file_id(image), bytes, image->resident.shared_bytes};
    write_numbers(&recorder->writer, RECORD_RESIDENT, fields, COUNT_OF(fields));
}

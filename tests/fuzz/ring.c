/* The recorder, on a ring that holds anything. The input is the ring's counters and then its data.
 * It is recorded twice, across a rotation. */
#include "base/common.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/recording.h"

enum {
    COUNTERS_BYTES = 256
};

/* A size that is not whole words leaves the head where no producer would. */
static void fill(const struct ring *ring, const uint8_t *bytes, size_t size)
{
    _Static_assert(sizeof ring->header->counters <= COUNTERS_BYTES, "seeds.py has the same size");
    memcpy((void *)ring->header->counters, bytes, sizeof ring->header->counters);
    bytes += COUNTERS_BYTES;
    size -= COUNTERS_BYTES;
    for (size_t at = 0; at < size; at += 8)
        memcpy((void *)ring_word_at(ring, ring->header->head + at), bytes + at,
               min_u64(8, size - at));
    ring->header->head += size;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    if (size < COUNTERS_BYTES)
        return;
    struct settings settings = settings_default();
    settings.wall = settings.heap = 1;
    settings.calls = bytes[COUNTERS_BYTES - 1];
    struct recorder recorder;
    struct image *image = fuzz_recording_start(&recorder, &settings);
    fill(&image->reader.ring, bytes, size);
    recorder_drain(&recorder);
    recorder_flush(&recorder);
    fuzz_recording_end_file(&recorder);
    recorder_begin_file(&recorder, recorder.writer.fd);
    fill(&image->reader.ring, bytes, size);
    fuzz_recording_finish(&recorder);
}

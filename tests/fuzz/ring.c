/* The recorder, on a ring that holds anything. The input is the ring's counters and then its data.
 * It is recorded twice, across a rotation, and the reader must accept both files. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/profile.h"
#include "analysis/record/recorder.h"
#include "base/common.h"
#include "tests/fuzz/fuzz.h"

enum {
    CAPACITY = 64 << 10,
    COUNTERS_BYTES = 256,
};

static struct image *open_image(struct recorder *recorder)
{
    static const struct request hello = {.type = REQUEST_HELLO, .text = "fuzz"};
    int fd = memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    REQUIRE(ftruncate(fd, RING_HEADER_BYTES + CAPACITY) == 0);
    REQUIRE(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    struct image *image = image_open(recorder, getpid(), &hello, fd, -1);
    REQUIRE(image);
    close(fd);
    return image;
}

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

static void end_and_read(struct recorder *recorder, int fd)
{
    static const struct selection everything = {.keep_events = true, .wanted_parts = ~0U};
    struct error error;
    struct profile profile = {0};
    bool ok = recorder_end_file(recorder, &(struct outcome){.is_complete = true}, &error) &&
              lseek(fd, 0, SEEK_SET) == 0 && profile_init(&profile, &error) &&
              profile_load_fd(&profile, fd, "the recorder's file", &everything, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    REQUIRE(ok);
    profile_free(&profile);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    if (size < COUNTERS_BYTES)
        return;
    struct settings settings = settings_default();
    settings.wall = settings.heap = 1;
    settings.calls = bytes[COUNTERS_BYTES - 1];
    struct recorder recorder;
    int first = memfd_create("first", MFD_CLOEXEC);
    int second = memfd_create("second", MFD_CLOEXEC);
    recorder_init(&recorder, &settings, "fuzz");
    recorder_begin_file(&recorder, first);
    struct image *image = open_image(&recorder);
    fill(&image->reader.ring, bytes, size);
    recorder_drain(&recorder);
    recorder_flush(&recorder);
    end_and_read(&recorder, first);
    recorder_begin_file(&recorder, second);
    fill(&image->reader.ring, bytes, size);
    image_close(image);
    end_and_read(&recorder, second);
    recorder_free(&recorder);
    close(first);
    close(second);
}

#include "tests/fuzz/recording.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/profile_load.h"
#include "recorder/image/lifetime.h"
#include "tests/fuzz/fuzz.h"

enum {
    CAPACITY = 64 << 10
};

struct image *fuzz_recording_start(struct recorder *recorder, const struct settings *settings)
{
    static const struct request hello = {.type = REQUEST_HELLO, .text = "fuzz"};
    recorder_init(recorder, settings, "fuzz");
    recorder_begin_file(recorder, memfd_create("profile", MFD_CLOEXEC));
    int fd = memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    REQUIRE(ftruncate(fd, RING_HEADER_BYTES + CAPACITY) == 0);
    REQUIRE(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    struct image *image = image_open(recorder, getpid(), &hello, fd, -1);
    REQUIRE(image);
    close(fd);
    return image;
}

void fuzz_recording_end_file(struct recorder *recorder)
{
    /* A heap graph is copied unchecked, and only the reports that show it may refuse it. */
    static const struct selection everything = {.keep_events = true,
                                                .wanted_parts = ~(1U << PART_HEAP)};
    int fd = recorder->writer.fd;
    struct error error;
    struct profile profile = {0};
    bool ok = recorder_end_file(recorder, &(struct outcome){.is_complete = true}, &error) &&
              lseek(fd, 0, SEEK_SET) == 0 && profile_init(&profile, &error) &&
              profile_load_fd(&profile, fd, "the recorder's file", &everything, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    REQUIRE(ok);
    profile_free(&profile);
    REQUIRE(lseek(fd, 0, SEEK_SET) == 0);
}

void fuzz_recording_finish(struct recorder *recorder)
{
    int fd = recorder->writer.fd;
    while (recorder->images.count)
        image_close(recorder->images.items[0]);
    fuzz_recording_end_file(recorder);
    recorder_free(recorder);
    close(fd);
}

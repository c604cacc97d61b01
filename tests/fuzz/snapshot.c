/* The recorder, on a heap snapshot that its host wrote over. */
#include <fcntl.h>
#include <unistd.h>

#include "recorder/features/snapshot_write.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/recording.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    struct settings settings = settings_default();
    struct recorder recorder;
    struct image *image = fuzz_recording_start(&recorder, &settings);
    struct snapshot snapshot = {.process = image_file_id(image),
                                .graph_fd = open(fuzz_file(bytes, size), O_RDONLY | O_CLOEXEC)};
    struct error error = {""};
    REQUIRE(snapshot.graph_fd >= 0);
    REQUIRE(snapshot_write(&recorder, &snapshot, &error) || *error.message);
    close(snapshot.graph_fd);
    fuzz_recording_finish(&recorder);
}

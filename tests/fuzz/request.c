/* The recorder, on a request that comes with shared memory: exact calls, or counts per line. That
 * memory is large and mostly zeros, so the input is the request up to its text, the memory's size,
 * and then pairs of an offset and eight bytes. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/common.h"
#include "include/rtprof.h"
#include "recorder/image/extension.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/recording.h"

enum {
    HEAD_BYTES = offsetof(struct request, text),
    MAX_MEMORY_BYTES = 256 << 20,
};

static int make_memory(const uint8_t *bytes, size_t size)
{
    uint32_t length, offset;
    memcpy(&length, bytes, sizeof length);
    int fd = memfd_create("shared", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    for (size_t at = sizeof length; at + sizeof offset + 8 <= size; at += sizeof offset + 8) {
        memcpy(&offset, bytes + at, sizeof offset);
        REQUIRE(pwrite(fd, bytes + at + sizeof offset, 8, offset) == 8);
    }
    REQUIRE(ftruncate(fd, (off_t)min_u64(length, MAX_MEMORY_BYTES)) == 0);
    REQUIRE(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0);
    return fd;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    if (size < HEAD_BYTES + sizeof(uint32_t))
        return;
    struct request request = {0};
    memcpy(&request, bytes, HEAD_BYTES);
    struct settings settings = settings_default();
    settings.calls = RTPROF_CALLS_COUNT | RTPROF_CALLS_TRACE | RTPROF_CALLS_CPU |
                     RTPROF_CALLS_MEMORY | RTPROF_CALLS_LINES | RTPROF_CALLS_MEMO;
    struct recorder recorder;
    struct image *image = fuzz_recording_start(&recorder, &settings);
    int fds[CHANNEL_MAX_FDS] = {make_memory(bytes + HEAD_BYTES, size - HEAD_BYTES), -1};
    int connection = -1;
    CALL_EXTENSIONS(&recorder, on_request, &recorder, image, &request, fds, &connection);
    if (fds[0] >= 0)
        close(fds[0]);
    recorder_flush(&recorder);
    fuzz_recording_end_file(&recorder);
    recorder_begin_file(&recorder, recorder.writer.fd);
    fuzz_recording_finish(&recorder);
}

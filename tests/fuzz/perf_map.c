/* The parser of /tmp/perf-PID.map, on a file that is read once half written and once whole. */
#include <unistd.h>

#include "recorder/code/perf_map.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/recording.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static char path[64];
    /* Kept from /proc's files, the recorder takes 0 for the process's own number. */
    snprintf(path, sizeof path, "/proc/%d/root/tmp/perf-0.map", getpid());
    fuzz_file_stands_for(path);
    struct settings settings = settings_default();
    struct recorder recorder;
    struct image *image = fuzz_recording_start(&recorder, &settings);
    struct perf_map map = {0};
    fuzz_file(bytes, size / 2);
    perf_map_update(&map, image);
    fuzz_file(bytes, size);
    perf_map_update(&map, image);
    const uint8_t *last_line_end = memrchr(bytes, '\n', size);
    REQUIRE(map.bytes_read == (last_line_end ? last_line_end + 1 - bytes : 0));
    ARRAY_EACH(range, &map.code) {
        REQUIRE(code_table_find(&map.code, range->start) == range);
        REQUIRE(code_table_find(&map.code, range->start + range->size - 1) == range);
        REQUIRE(catalog_write_place(&recorder.catalog, range->place));
    }
    code_table_free(&map.code);
    fuzz_recording_finish(&recorder);
}

#include "reports/page/sources.h"

#include "base/common.h"
#include "reports/common/source_file.h"

enum {
    CONTEXT_LINES = 6
};

/* Each is a pair of a file's number and a line. */
typedef ARRAY(uint64_t) position_list;

static bool list_positions(const struct page_rows *rows, position_list *positions)
{
    for (size_t i = 0; i < rows->frames.rows; i++) {
        const int64_t *frame = columns_row(&rows->frames, i);
        if (frame[FRAME_LINE] && !ARRAY_PUSH(positions, map_pair((uint32_t)frame[FRAME_FILE],
                                                                 (uint32_t)frame[FRAME_LINE])))
            return false;
    }
    ARRAY_SORT(positions, compare_rising_u64);
    return true;
}

static void write_lines(const struct source_file *source, const uint64_t *positions, size_t count,
                        struct json *json)
{
    uint64_t next = 1;
    json_open_array(json, "lines");
    for (size_t i = 0; i < count; i++) {
        uint64_t line = (uint32_t)positions[i];
        for (next = max_u64(next, excess(line, CONTEXT_LINES));
             next <= line + CONTEXT_LINES && source_file_line(source, next); next++) {
            json_open_array(json, NULL);
            json_uint(json, NULL, next);
            json_text(json, NULL, source_file_line(source, next));
            json_close_array(json);
        }
    }
    json_close_array(json);
}

/* The positions are those of one file. */
static bool write_file(const struct page_rows *rows, const uint64_t *positions, size_t count,
                       struct json *json)
{
    const char *path = rows->names.files.items[(positions[0] >> 32) - 1].path;
    struct source_file source;
    bool ok = source_file_read(&source, path, rows->options->source_directory);
    if (ok && source.lines.count) {
        json_open_object(json, NULL);
        json_text(json, "path", path);
        json_bool(json, "is_newer", source.modified_unix_ns > rows->profile->start_unix_ns);
        write_lines(&source, positions, count, json);
        json_close_object(json);
    }
    source_file_free(&source);
    return ok;
}

bool page_sources_write(const struct page_rows *rows, struct json *json)
{
    position_list positions = {0};
    bool ok = list_positions(rows, &positions);
    json_open_array(json, "sources");
    for (size_t first = 0, end = 0; ok && first < positions.count; first = end) {
        while (end < positions.count && positions.items[end] >> 32 == positions.items[first] >> 32)
            end++;
        ok = write_file(rows, positions.items + first, end - first, json);
    }
    json_close_array(json);
    ARRAY_FREE(&positions);
    return ok;
}

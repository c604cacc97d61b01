/* The compression and the definitions of a pprof file: strings, mappings, functions, locations. */
#include "reports/exports/pprof_stream.h"

#include <string.h>

#include "base/common.h"

enum {
    CHUNK_BYTES = 64 << 10,
    GZIP_WINDOW_BITS = 15 + 16,
    ZLIB_MEMORY_LEVEL = 8,
};

bool pprof_check(struct pprof_stream *stream, bool ok)
{
    stream->has_failed |= !ok;
    return ok;
}

static void compress_pending(struct pprof_stream *stream, int flush)
{
    z_stream *zip = &stream->zip;
    zip->next_in = stream->pending.items;
    zip->avail_in = (uInt)stream->pending.count;
    do {
        uint8_t chunk[CHUNK_BYTES];
        zip->next_out = chunk;
        zip->avail_out = sizeof chunk;
        if (!pprof_check(stream, deflate(zip, flush) != Z_STREAM_ERROR))
            break;
        fwrite(chunk, 1, sizeof chunk - zip->avail_out, stream->out);
    } while (zip->avail_out == 0);
    stream->pending.count = 0;
}

void pprof_put(struct pprof_stream *stream, const Pprof__Profile *piece)
{
    size_t size = pprof__profile__get_packed_size(piece);
    if (stream->has_failed ||
        !pprof_check(stream, ARRAY_RESERVE(&stream->pending, stream->pending.count + size)))
        return;
    stream->pending.count +=
        pprof__profile__pack(piece, stream->pending.items + stream->pending.count);
    stream->plain_bytes += size;
    if (stream->pending.count >= CHUNK_BYTES)
        compress_pending(stream, Z_NO_FLUSH);
}

static void put_string(struct pprof_stream *stream, const char *text)
{
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_strings = 1;
    piece.strings = (char **)&text;
    pprof_put(stream, &piece);
}

int64_t pprof_string(struct pprof_stream *stream, const char *text)
{
    size_t size = strnlen(text, stream->max_text_bytes);
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    size_t known = stream->strings.entries.count;
    uint32_t id;
    if (!pprof_check(stream, intern_bytes(&stream->strings, text, size, &id)))
        return 0;
    if (id > known)
        put_string(stream, interned_text(&stream->strings, id));
    return id;
}

/* Gives the key's id, and returns whether its definition is still to be written. */
static bool is_new(struct pprof_stream *stream, struct map *ids, uint64_t key, uint64_t *id)
{
    *id = map_get(ids, key);
    if (*id)
        return false;
    *id = ids->count + 1;
    return pprof_check(stream, map_put(ids, key, *id));
}

/* Addresses are those in the module's file, so every mapping starts at 0. The flags keep pprof
 * from looking for the file to name them again. */
static uint64_t mapping_id(struct pprof_stream *stream, uint32_t module)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    if (!is_new(stream, &stream->mappings, module, &mapping.id))
        return mapping.id;
    const struct module *entry = &stream->profile->modules.items[module];
    mapping.memory_limit = stream->module_limits[module];
    mapping.file = pprof_string(stream, entry->path);
    mapping.build_id = pprof_string(stream, entry->build_id);
    mapping.has_functions = mapping.has_files = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_mappings = 1;
    piece.mappings = (Pprof__Mapping *[]){&mapping};
    pprof_put(stream, &piece);
    return mapping.id;
}

/* pprof has files on functions, not on lines. There is no system name, because pprof would take a
 * name that equals it for C++, and cut `<lambda>` down to nothing. */
static uint64_t function_id(struct pprof_stream *stream, const struct line *line)
{
    const struct function *entry = &stream->profile->functions.items[line->function];
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.file = pprof_string(stream, *line->file ? line->file : entry->file);
    if (!is_new(stream, &stream->functions, map_pair(line->function, (uint32_t)function.file),
                &function.id))
        return function.id;
    function.name = pprof_string(stream, entry->name);
    function.start_line = entry->line;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_functions = 1;
    piece.functions = (Pprof__Function *[]){&function};
    pprof_put(stream, &piece);
    return function.id;
}

static uint32_t line_index(const struct pprof_stream *stream, const struct line *line)
{
    return (uint32_t)(line - stream->profile->lines.items);
}

static uint32_t location_of(const struct pprof_stream *stream, const struct line *line)
{
    return stream->location_of_line[line_index(stream, line)];
}

static uint64_t location_id(struct pprof_stream *stream, const struct line *const *frames,
                            size_t count)
{
    Pprof__Location location = PPROF__LOCATION__INIT;
    uint64_t key = map_pair(line_index(stream, frames[0]), line_index(stream, frames[count - 1]));
    if (!is_new(stream, &stream->locations, key, &location.id))
        return location.id;
    Pprof__Line lines[MAX_LOCATION_LINES];
    Pprof__Line *pointers[MAX_LOCATION_LINES];
    for (size_t i = 0; i < count; i++) {
        pointers[i] = &lines[i];
        pprof__line__init(&lines[i]);
        lines[i].function = function_id(stream, frames[count - 1 - i]);
        lines[i].number = frames[count - 1 - i]->number;
    }
    const struct location *entry =
        &stream->profile->locations.items[location_of(stream, frames[0])];
    location.mapping = mapping_id(stream, entry->module);
    location.address = entry->address;
    location.n_lines = count;
    location.lines = pointers;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_locations = 1;
    piece.locations = (Pprof__Location *[]){&location};
    pprof_put(stream, &piece);
    return location.id;
}

uint64_t pprof_take_location(struct pprof_stream *stream, const struct line *const *frames,
                             size_t *count)
{
    size_t end = *count;
    size_t start = end - 1;
    /* A location's lines are stored innermost first, so a step back is a recursive call. */
    while (start && end - start < MAX_LOCATION_LINES && frames[start - 1] > frames[start] &&
           location_of(stream, frames[start - 1]) == location_of(stream, frames[start]))
        start--;
    *count = start;
    return location_id(stream, frames + start, end - start);
}

static void index_locations(struct pprof_stream *stream)
{
    const struct profile *profile = stream->profile;
    ARRAY_EACH(location, &profile->locations) {
        uint64_t *limit = &stream->module_limits[location->module];
        *limit = max_u64(*limit, location->address + 1);
        for (uint32_t i = 0; i < location->line_count; i++)
            stream->location_of_line[location->first_line + i] =
                (uint32_t)(location - profile->locations.items);
    }
}

void pprof_stream_open(struct pprof_stream *stream, const struct profile *profile,
                       size_t max_text_bytes, FILE *out)
{
    *stream =
        (struct pprof_stream){.profile = profile,
                              .out = out,
                              .max_text_bytes = max_text_bytes,
                              .location_of_line = calloc(profile->lines.count, sizeof(uint32_t)),
                              .module_limits = calloc(profile->modules.count, sizeof(uint64_t))};
    if (!pprof_check(stream,
                     stream->location_of_line && stream->module_limits &&
                         deflateInit2(&stream->zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                                      ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK))
        return;
    index_locations(stream);
    put_string(stream, "");
    for (uint32_t module = 0; module < profile->modules.count; module++)
        if (profile->modules.items[module].is_program && !stream->mappings.count)
            mapping_id(stream, module);
}

bool pprof_stream_close(struct pprof_stream *stream)
{
    if (!stream->has_failed)
        compress_pending(stream, Z_FINISH);
    deflateEnd(&stream->zip);
    ARRAY_FREE(&stream->pending);
    intern_table_free(&stream->strings);
    map_free(&stream->mappings);
    map_free(&stream->functions);
    map_free(&stream->locations);
    free(stream->location_of_line);
    free(stream->module_limits);
    return !stream->has_failed;
}

#include "recorder/features/line_counts.h"

#include <sys/mman.h>

#include "base/common.h"
#include "protocol/line_counts.h"
#include "protocol/sealed_memory.h"
#include "recorder/file/warnings.h"
#include "recorder/image/frames.h"
#include "recorder/image/mappings.h"
#include "symbols/basic_blocks.h"

/* Counts are also written when a process or a file ends, so this only bounds what a dead recorder
 * loses and how far --follow lags. */
static const uint64_t write_period_ns = 5 * NS_PER_SECOND;

struct counter_meaning {
    uint32_t counter;
    uint32_t place; /* of a line, or of a block's call */
    uint64_t written;
};

struct image_lines {
    const struct line_counts *table;
    ARRAY(struct counter_meaning) meanings;
    uint64_t definitions;
    bool is_over; /* the recording reached its limit */
};

struct recorder_lines {
    /* For each block its length, and then the places of its statements. */
    ARRAY(uint32_t) statements;
    struct map statements_by_place; /* to the index after the length */
    uint64_t written_ns;
};

static struct image_lines *lines_of_image(struct image *image)
{
    return extension_state(image->recorder, &image->extensions[RECORDS_LINES],
                           sizeof(struct image_lines));
}

static struct recorder_lines *lines_of_recorder(struct recorder *recorder)
{
    return extension_state(recorder, &recorder->extensions[RECORDS_LINES],
                           sizeof(struct recorder_lines));
}

/* Now, since the module may be unloaded by the time the counts are read. */
static bool name_statements(struct image *image, uint32_t place, uint64_t return_address)
{
    struct recorder_lines *lines = lines_of_recorder(image->recorder);
    if (!lines || map_get(&lines->statements_by_place, place))
        return lines != NULL;
    uint64_t addresses[MAX_BLOCK_LINES];
    const struct mapping *mapping = image_mapping_at(image, return_address - 1);
    size_t count = mapping
                       ? block_statements(mapping->file->symbols, return_address - mapping->bias,
                                          addresses, COUNT_OF(addresses))
                       : 0;
    bool ok = ARRAY_PUSH(&lines->statements, (uint32_t)count) &&
              map_put(&lines->statements_by_place, place, lines->statements.count);
    for (size_t i = 0; ok && i < count; i++)
        ok = ARRAY_PUSH(&lines->statements, image_place(image, addresses[i] + mapping->bias));
    return ok;
}

static bool read_block(struct image *image, const struct message *message,
                       struct counter_meaning *meaning)
{
    const struct block_message *block = (const void *)message->body;
    if (message->size < sizeof *block || block->counter >= BLOCK_COUNTERS)
        return false;
    meaning->counter = (uint32_t)block->counter;
    meaning->place = image_place(image, FRAME_VALUE(block->return_address - 1));
    return catalog_check(&image->recorder->catalog,
                         name_statements(image, meaning->place, block->return_address));
}

static bool read_line(struct image *image, const struct message *message,
                      struct counter_meaning *meaning)
{
    const struct line_message *head = (const void *)message->body;
    if (message->size <= sizeof *head || head->counter - BLOCK_COUNTERS >= LINE_COUNTERS)
        return false;
    const char *function = (const char *)(head + 1);
    const char *file = function + strlen(function) + 1;
    struct source_line line = {.function = *function ? function : "[unknown code]",
                               .function_file = file,
                               .function_line = head->function_line,
                               .roles = ROLE_LANGUAGE,
                               .file = file,
                               .line = head->line};
    meaning->counter = (uint32_t)head->counter;
    meaning->place = catalog_place(&image->recorder->catalog, 0, 0, &line, 1);
    return true;
}

static bool on_message(struct image *image, const struct message *message)
{
    if (message->type != MESSAGE_BLOCK && message->type != MESSAGE_LINE)
        return false;
    /* Definitions go to every recording, also one that does not count. */
    struct image_lines *lines =
        settings_count_lines(&image->recorder->settings) ? lines_of_image(image) : NULL;
    struct counter_meaning meaning = {0};
    if (!lines)
        return true;
    lines->definitions++;
    if (!(message->type == MESSAGE_BLOCK ? read_block : read_line)(image, message, &meaning))
        return false;
    catalog_check(&image->recorder->catalog, ARRAY_PUSH(&lines->meanings, meaning));
    return true;
}

static const struct line_counts *map_table(int fd)
{
    if (sealed_memory_size(fd) != sizeof(struct line_counts))
        return NULL;
    void *memory = mmap(NULL, sizeof(struct line_counts), PROT_READ, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* NOLINTBEGIN(readability-non-const-parameter): the type is the extension's */
static bool on_request(struct recorder *recorder, struct image *image,
                       const struct request *request, int *fds, int *connection)
/* NOLINTEND(readability-non-const-parameter) */
{
    (void)recorder;
    if (request->type != REQUEST_LINE_COUNTS)
        return false;
    struct image_lines *lines = image ? lines_of_image(image) : NULL;
    const struct line_counts *table = lines && !lines->table ? map_table(fds[0]) : NULL;
    if (table)
        lines->table = table;
    extension_reply(*connection, table ? "" : "the table is unusable");
    return true;
}

static void write_block(struct image *image, uint32_t place, uint64_t executions)
{
    struct recorder *recorder = image->recorder;
    const struct recorder_lines *lines = recorder->extensions[RECORDS_LINES];
    const uint32_t *places = lines->statements.items + map_get(&lines->statements_by_place, place);
    uint32_t count = places[-1];
    uint32_t locations[MAX_BLOCK_LINES];
    uint32_t process = image_file_id(image);
    uint32_t start = catalog_write_place(&recorder->catalog, place);
    for (uint32_t i = 0; i < count; i++)
        locations[i] = catalog_write_place(&recorder->catalog, places[i]);
    write_record(&recorder->writer, RECORD_BLOCK_COUNT, 4);
    write_uint(&recorder->writer, process);
    write_uint(&recorder->writer, start);
    write_uint(&recorder->writer, executions);
    write_array(&recorder->writer, count);
    for (uint32_t i = 0; i < count; i++)
        write_uint(&recorder->writer, locations[i]);
}

static void write_line(struct image *image, uint32_t place, uint64_t instructions)
{
    uint32_t process = image_file_id(image);
    uint64_t fields[] = {process, catalog_write_place(&image->recorder->catalog, place),
                         instructions};
    write_numbers(&image->recorder->writer, RECORD_INSTRUCTION_COUNT, fields, COUNT_OF(fields));
}

static void write_counts(struct image *image)
{
    struct recorder *recorder = image->recorder;
    struct image_lines *lines = image->extensions[RECORDS_LINES];
    if (!lines || !lines->table || lines->is_over || recorder->writer.failure)
        return;
    lines->is_over = recorder->has_reached_limit;
    ARRAY_EACH(meaning, &lines->meanings) {
        uint64_t rise = excess(lines->table->counters[meaning->counter], meaning->written);
        meaning->written += rise;
        if (rise && meaning->counter < BLOCK_COUNTERS)
            write_block(image, meaning->place, rise);
        else if (rise)
            write_line(image, meaning->place, rise);
    }
    if (lines->table->overflows)
        recorder_warn(recorder, "The table of counts per line is full, so some lines have none.");
}

static void write_all_counts(struct recorder *recorder)
{
    ARRAY_EACH(image, &recorder->images)
        write_counts(*image);
}

static void on_flush(struct recorder *recorder)
{
    struct recorder_lines *lines =
        settings_count_lines(&recorder->settings) ? lines_of_recorder(recorder) : NULL;
    uint64_t now_ns = monotonic_ns();
    if (!lines || (now_ns - lines->written_ns < write_period_ns && !recorder->has_reached_limit))
        return;
    lines->written_ns = now_ns;
    write_all_counts(recorder);
}

static void on_image_end(struct image *image)
{
    struct image_lines *lines = image->extensions[RECORDS_LINES];
    if (!lines)
        return;
    write_counts(image);
    if (lines->table && lines->table->definitions > lines->definitions)
        recorder_warn(image->recorder, "The names of some counted lines were lost, and with them "
                                       "their counts.");
    if (lines->table)
        munmap((void *)lines->table, sizeof *lines->table);
    ARRAY_FREE(&lines->meanings);
    free(lines);
    image->extensions[RECORDS_LINES] = NULL;
}

static void on_free(struct recorder *recorder)
{
    struct recorder_lines *lines = recorder->extensions[RECORDS_LINES];
    if (!lines)
        return;
    ARRAY_FREE(&lines->statements);
    map_free(&lines->statements_by_place);
    free(lines);
}

const struct recorder_extension lines_recorder = {.on_message = on_message,
                                                  .on_request = on_request,
                                                  .on_flush = on_flush,
                                                  .on_file_end = write_all_counts,
                                                  .on_image_end = on_image_end,
                                                  .on_free = on_free};

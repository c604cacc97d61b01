#include "analysis/counts/line_counts.h"

#include "analysis/load/loader.h"
#include "base/common.h"

struct block {
    uint64_t executions;
    uint32_t location;
    size_t first_statement, statement_count;
};

struct lines_part {
    ARRAY(struct block) blocks;
    struct intern_table block_keys; /* their ids are index + 1 */
    ARRAY(uint32_t) statements;     /* locations */
    struct map instructions;        /* by location */
    bool is_partly_selected;
};

static bool add_block(struct loader *loader, struct lines_part *part, struct record *record,
                      uint32_t location)
{
    msgpack_object_array ids = record_field(record, 3, MSGPACK_OBJECT_ARRAY).via.array;
    struct block block = {0, location, part->statements.count, min_u64(ids.size, MAX_BLOCK_LINES)};
    for (size_t i = 0; i < block.statement_count; i++) {
        uint64_t id = record_value(record, &ids.ptr[i], loader->location_matches.count);
        if (!ARRAY_PUSH(&part->statements, id ? loader->location_base + (uint32_t)id : 0))
            return false;
    }
    return ARRAY_PUSH(&part->blocks, block);
}

/* A block is the same in every file and process, so that its count is whole before a line takes the
 * largest of its blocks'. */
static bool load_block(struct loader *loader, struct lines_part *part, struct record *record,
                       uint32_t location, uint64_t executions)
{
    const struct location *start = &loader->profile->locations.items[location];
    uint64_t key[] = {start->module, start->address};
    uint32_t id;
    if (!intern_bytes(&part->block_keys, key, sizeof key, &id) ||
        (id > part->blocks.count && !add_block(loader, part, record, location)))
        return false;
    part->blocks.items[id - 1].executions += executions;
    return true;
}

static bool on_record(struct loader *loader, struct record *record)
{
    if (record->type != RECORD_BLOCK_COUNT && record->type != RECORD_INSTRUCTION_COUNT)
        return true;
    struct lines_part *part = loader_part(loader, PART_LINES, sizeof *part);
    uint32_t process = loaded_process(loader, record, 0);
    uint32_t location = loaded_location(loader, record, 1);
    uint64_t count = record_uint(record, 2);
    if (!part || record->is_malformed ||
        !selection_has_process(loader->selection, loader->profile, process))
        return part != NULL;
    part->is_partly_selected = selects_within_processes(loader->selection);
    if (record->type == RECORD_BLOCK_COUNT)
        return load_block(loader, part, record, location, count);
    uint64_t before = map_get(&part->instructions, location);
    return before + count <= before || map_put(&part->instructions, location, before + count);
}

static bool add_doubts(struct profile *profile)
{
    const struct lines_part *part = profile->parts[PART_LINES];
    if (!part)
        return !(profile->settings.calls & RTPROF_CALLS_LINES) ||
               profile_warn(profile, "No lines were counted: build C or C++ with -g -O0 "
                                     "-fsanitize-coverage=trace-pc, and link it with rtprof.");
    bool lacks_lines = false;
    ARRAY_EACH(block, &part->blocks)
        lacks_lines |= !*location_outermost(profile, block->location)->file;
    return (!lacks_lines || profile_warn(profile, "Some counted code has no line numbers; "
                                                  "build it with -g, and do not strip it.")) &&
           (!part->is_partly_selected ||
            profile_warn(profile, "Exact counts per line cover whole processes; of the filters, "
                                  "only --process applies to them."));
}

static void free_part(void *argument)
{
    struct lines_part *part = argument;
    ARRAY_FREE(&part->blocks);
    ARRAY_FREE(&part->statements);
    intern_table_free(&part->block_keys);
    map_free(&part->instructions);
    free(part);
}

const struct part_loader lines_loader = {
    .on_record = on_record, .add_doubts = add_doubts, .free = free_part};

/* Each inlined copy of a line has its own entry, whose index is its id in `copies` less one. */
static bool raise_line(line_count_list *counts, struct intern_table *copies,
                       const struct profile *profile, const struct location *location,
                       uint64_t executions)
{
    const struct line *lines = &profile->lines.items[location->first_line];
    uint64_t key[1 + 2 * MAX_LOCATION_LINES] = {location->module};
    size_t length = 1;
    for (uint32_t i = 0; i < location->line_count; i++) {
        key[length++] = map_pair(lines[i].function, lines[i].number);
        key[length++] = (uintptr_t)lines[i].file;
    }
    uint32_t id;
    if (!intern_bytes(copies, key, length * sizeof *key, &id) ||
        (id > counts->count && !ARRAY_PUSH(counts, (struct line_count){.line = *lines})))
        return false;
    struct line_count *count = &counts->items[id - 1];
    count->executions = max_u64(count->executions, executions);
    return true;
}

bool line_counts_build(line_count_list *counts, const struct profile *profile)
{
    const struct lines_part *part = profile->parts[PART_LINES];
    if (!part)
        return true;
    struct intern_table copies = {0};

    bool ok = true;
    ARRAY_EACH(block, &part->blocks) {
        for (size_t i = 0; ok && i < block->statement_count; i++) {
            uint32_t location = part->statements.items[block->first_statement + i];
            ok = raise_line(counts, &copies, profile, &profile->locations.items[location],
                            block->executions);
        }
    }
    intern_table_free(&copies);
    MAP_EACH(entry, &part->instructions) {
        struct line line = profile->lines.items[profile->locations.items[entry->key].first_line];
        ok = ok && ARRAY_PUSH(counts, (struct line_count){line, 0, entry->value});
    }
    return ok;
}

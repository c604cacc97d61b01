#include "analysis/profile_load.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/load/definitions.h"
#include "analysis/load/samples.h"
#include "analysis/model/ownership.h"
#include "analysis/model/wrappers.h"
#include "analysis/parts.h"
#include "base/common.h"

static bool load_header(struct loader *loader, msgpack_object header)
{
    struct profile *profile = loader->profile;
    msgpack_object settings = object_lookup(header, "settings");
    uint64_t hz = object_uint(settings, "hz");
    loader->period_ns = hz ? NS_PER_SECOND / hz : 0;
    loader->caps_live = object_uint(header, "caps_live");
    loader->has_wall = object_uint(settings, "wall");
    if (!object_uint(settings, "max_samples"))
        loader->duration_limit_ns = object_uint(settings, "duration_ns");
    loader->time_offset_ns = profile->duration_ns;
    loader->start_unix_ns = object_uint(header, "start_unix_ns");
    for (const struct setting_field *field = setting_fields; field->name; field++)
        if (!*setting_at(&profile->settings, field))
            *setting_at(&profile->settings, field) = object_uint(settings, field->name);
    if (profile->file_count++ > 0)
        return true;
    profile->start_unix_ns = loader->start_unix_ns;
    msgpack_object command = object_lookup(header, "command");
    if (command.type == MSGPACK_OBJECT_STR)
        profile->command = profile_text(profile, command.via.str.ptr, command.via.str.size);
    return profile->command != NULL;
}

static void load_totals(struct loader *loader, struct record *record)
{
    static const char *const names[] = {EACH_COUNTER(COUNTER_NAME)};
    struct process *process = &loader->profile->processes.items[loaded_process(loader, record, 0)];
    msgpack_object counters = record_field(record, 1, MSGPACK_OBJECT_MAP);
    for (int i = 0; i < COUNTER_COUNT; i++)
        process->counters[i] += object_uint(counters, names[i]);
}

static void load_end(struct loader *loader, struct record *record)
{
    msgpack_object outcome = record_field(record, 1, MSGPACK_OBJECT_MAP);
    loader->has_end = true;
    loader->ending = (struct ending){
        .is_complete = object_uint(outcome, "complete"),
        .has_status = object_uint(outcome, "has_status"),
        .reached_limit = object_uint(outcome, "reached_limit"),
        .exit_status = object_uint(outcome, "exit_status"),
        .signal = object_uint(outcome, "signal"),
        .write_errno = object_uint(outcome, "write_errno"),
        .attempted_records = object_uint(outcome, "attempted_records"),
        .lost_records = object_uint(outcome, "lost_records"),
        .program_cpu_ns = object_uint(outcome, "program_cpu_ns"),
    };
}

static bool load_record(struct loader *loader, struct record *record)
{
    uint64_t type = record->type;
    bool ok = true;
    if ((type >= RECORD_CPU && type <= RECORD_COLLECTION) || type == RECORD_CARRIED) {
        ok = load_sample(loader, record);
    } else if (type >= RECORD_STRING && type <= RECORD_CONTEXT) {
        ok = load_definition(loader, record);
    } else if (type == RECORD_TOTALS) {
        load_totals(loader, record);
    } else if (type == RECORD_END) {
        load_end(loader, record);
    } else if (type == RECORD_WARNING) {
        const char *text = loaded_text(loader, record, 0);
        ok = text && profile_warn(loader->profile, "%s", text);
    } else if (record->schema) {
        CALL_PARTS(ok, loader->parts, on_record, loader, record);
    }
    return ok;
}

static bool load_records(struct loader *loader, struct error *error)
{
    struct record record;
    enum read_status status;
    while ((status = reader_next(&loader->reader, &record, error)) == READ_RECORD) {
        if (!load_record(loader, &record))
            return FAIL_NO_MEMORY(error);
        if (!record.is_malformed)
            continue;
        char reason[128];
        snprintf(reason, sizeof reason, "a %s record has a field that is missing or out of range",
                 record.schema->name);
        return reader_refuse(&loader->reader, record.offset, reason, error);
    }
    return status == READ_END;
}

/* A file without its end still has the running totals. */
static void count_from_totals(struct loader *loader)
{
    struct profile *profile = loader->profile;
    uint64_t attempted = 0;
    uint64_t lost = 0;
    for (size_t i = loader->process_base + 1; i < profile->processes.count; i++) {
        attempted += profile->processes.items[i].counters[COUNTER_ATTEMPTED];
        lost += profile->processes.items[i].counters[COUNTER_LOST];
    }
    loader->ending.attempted_records = max_u64(loader->ending.attempted_records, attempted);
    loader->ending.lost_records = max_u64(loader->ending.lost_records, lost);
}

/* At a limit the recording stops, but the file ends only with the program. */
static bool add_duration(struct loader *loader)
{
    const struct selection *selection = loader->selection;
    uint64_t end_ns = (uint64_t)loader->reader.time_us * NS_PER_US;
    loader->profile->duration_ns += end_ns;
    if (loader->ending.reached_limit)
        end_ns = min_u64(end_ns, max_u64(loader->last_sample_ns, loader->duration_limit_ns));
    if (selection->to_ns)
        end_ns = min_u64(end_ns, selection->to_ns);
    loader->profile->selected_ns += excess(end_ns, selection->from_ns);
    uint64_t start_ns = loader->time_offset_ns;
    struct file_span span = {start_ns + min_u64(selection->from_ns, end_ns), start_ns + end_ns};
    return ARRAY_PUSH(&loader->profile->file_spans, span);
}

static bool end_file(struct loader *loader, struct error *error)
{
    struct ending *sum = &loader->profile->ending;
    struct ending *last = &loader->ending;
    bool ok = add_duration(loader);
    last->was_cut = !loader->has_end || loader->reader.was_cut;
    if (last->was_cut)
        count_from_totals(loader);
    last->is_complete = last->is_complete && !last->was_cut && sum->is_complete;
    last->was_cut |= sum->was_cut;
    last->reached_limit |= sum->reached_limit;
    last->write_errno = max_u64(last->write_errno, sum->write_errno);
    last->attempted_records += sum->attempted_records;
    last->lost_records += sum->lost_records;
    last->program_cpu_ns += sum->program_cpu_ns;
    *sum = *last;
    CALL_PARTS(ok, loader->parts, on_file_end, loader);
    return ok || FAIL_NO_MEMORY(error);
}

bool profile_load_fd(struct profile *profile, int fd, const char *name,
                     const struct selection *selection, struct error *error)
{
    struct loader loader = {.profile = profile, .selection = selection, .parts = part_loaders};
    msgpack_object header;
    bool ok =
        reader_start(&loader.reader, fd, name, &header, error) &&
        ((loader_init_tables(&loader) && load_header(&loader, header)) || FAIL_NO_MEMORY(error)) &&
        load_records(&loader, error) && end_file(&loader, error);
    loader_free_tables(&loader);
    reader_free(&loader.reader);
    return ok;
}

bool profile_load(struct profile *profile, const char *path, const struct selection *selection,
                  struct error *error)
{
    int fd = reader_open_file(path, error);
    if (fd < 0)
        return false;
    bool ok = profile_load_fd(profile, fd, path, selection, error);
    close(fd);
    return ok;
}

bool profile_judge_code(struct profile *profile, const struct selection *selection)
{
    profile->collector_location = profile_add_marker(profile, "[collector]");
    return profile->collector_location && profile_settle_ownership(profile, selection) &&
           profile_find_wrappers(profile);
}

bool profile_sum_sites(struct profile *profile)
{
    bool ok = true;
    CALL_PARTS(ok, part_loaders, on_finish, profile);
    return ok;
}

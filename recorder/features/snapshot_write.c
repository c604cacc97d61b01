#include "recorder/features/snapshot_write.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "base/units.h"
#include "recorder/file/warnings.h"
#include "recorder/image/frames.h"
#include "recorder/image/type_guesses.h"

struct root_name {
    enum root_kind kind;
    uint64_t address;
    const char *module;
    char text[512];
    const struct transfer_root *holder; /* if a plugin named it */
    uint32_t stack;
};

union entry_body {
    char bytes[MAX_ENTRY_BYTES + 1];
    uint64_t frames[MAX_PARKED_FRAMES];
    struct {
        struct transfer_root root;
        struct transfer_pointer pointers[(MAX_ENTRY_BYTES - sizeof(struct transfer_root)) /
                                         sizeof(struct transfer_pointer)];
    };
};

static bool explain(int failure, struct error *error)
{
    if (failure == ENOMEM || failure == ENOSPC)
        return FAIL_NO_MEMORY(error);
    if (failure == EFBIG)
        return FAIL(error, "it is larger than the limit on files; raise `ulimit -f`");
    if (failure == EMFILE)
        return FAIL(error, "there were no descriptors left for it; raise `ulimit -n`");
    if (failure == EAGAIN)
        return FAIL(error, "no process could be started for it; raise `ulimit -u`");
    if (failure == ENOSYS || failure == EPERM)
        return FAIL(error, "it needs clone and close_range (Linux 5.9); allow both");
    if (failure == EBUSY)
        return FAIL(error, "earlier ones were still being written; ask less often");
    return FAIL(error, "%s", strerror(failure));
}

bool snapshot_read_header(const struct snapshot *snapshot, struct transfer_header *header,
                          struct error *error)
{
    if (snapshot->failure)
        return explain(snapshot->failure, error);
    if (pread(snapshot->graph_fd, header, sizeof *header, 0) != sizeof *header ||
        (!header->is_complete && !header->failure))
        return FAIL(error, "its process was killed, by a lack of memory or in a mark procedure");
    return header->is_complete || explain((int)(header->failure & INT32_MAX), error);
}

/* A snapshot that filled the disk would take the rest of the profile with it. */
static bool check_room(const struct writer *writer, const struct snapshot *snapshot,
                       struct error *error)
{
    const uint64_t spare_bytes = 64 << 10;
    const uint64_t sample_bytes = 32;
    struct stat graph, file;
    struct statvfs disk;
    struct rlimit limit;
    if (fstat(snapshot->graph_fd, &graph) != 0 || fstat(writer->fd, &file) != 0 ||
        !S_ISREG(file.st_mode))
        return true;
    uint64_t needed =
        (uint64_t)graph.st_size + snapshot->samples.count * sample_bytes + spare_bytes;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && writer->flushed_bytes + needed > limit.rlim_cur)
        return explain(EFBIG, error);
    if (fstatvfs(writer->fd, &disk) == 0 && disk.f_blocks &&
        (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize < needed)
        return FAIL(error, "the disk has no room for its %s; make room, or write elsewhere",
                    format_bytes((double)needed).text);
    return true;
}

static void name_global(const struct snapshot *snapshot, uint64_t slot, struct root_name *name)
{
    name->address = slot;
    snprintf(name->text, sizeof name->text, "0x%" PRIx64, slot);
    ARRAY_EACH(mapping, &snapshot->mappings) {
        if (slot < mapping->start || slot >= mapping->end)
            continue;
        uint64_t offset = 0;
        const char *symbol =
            symbols_find_variable(mapping->file->symbols, slot - mapping->bias, &offset);
        name->module = path_basename(mapping->file->path);
        name->address = slot - offset;
        if (symbol)
            snprintf(name->text, sizeof name->text, "%s", symbol);
        else
            snprintf(name->text, sizeof name->text, "%s+0x%" PRIx64, name->module,
                     slot - mapping->bias);
        /* A static collector's data lies among the program's. */
        if (static_collector_holds(&mapping->file->collector, slot - mapping->bias) ||
            (symbol && is_collector_symbol(symbol)))
            *name = (struct root_name){.kind = ROOT_COLLECTOR, .module = ""};
    }
}

static void name_root(const struct snapshot *snapshot, const struct transfer_root *root,
                      uint64_t slot, struct root_name *name)
{
    *name = (struct root_name){.kind = (enum root_kind)root->kind, .module = ""};
    if (root->kind == ROOT_GLOBAL) {
        name_global(snapshot, slot, name);
    } else if (root->kind == ROOT_RANGE) {
        name->address = root->start;
        snprintf(name->text, sizeof name->text, "0x%" PRIx64 "-0x%" PRIx64, root->start,
                 root->start + root->size_bytes);
    } else if (root->kind == ROOT_VARIABLE || root->kind == ROOT_STACK) {
        name->address = root->kind == ROOT_STACK ? root->thread : root->start;
        snprintf(name->text, sizeof name->text, "%.*s", ROOT_NAME_SIZE, root->name);
        name->holder = root->count || *root->word ? root : NULL;
    }
}

static void write_root(struct writer *writer, const struct root_name *name,
                       const struct transfer_pointer *pointers, size_t count)
{
    write_record(writer, RECORD_HEAP_ROOT, name->holder ? 9 : 5);
    write_uint(writer, name->kind);
    write_text(writer, name->text);
    write_text(writer, name->module);
    write_uint(writer, name->address);
    write_array(writer, count);
    for (size_t i = 0; i < count; i++)
        write_uint(writer, pointers[i].edge);
    if (!name->holder)
        return;
    char word[ROOT_WORD_SIZE + 1];
    snprintf(word, sizeof word, "%.*s", ROOT_WORD_SIZE, name->holder->word);
    write_text(writer, word);
    write_uint(writer, name->holder->count != 0);
    write_uint(writer, name->holder->is_slot != 0);
    write_uint(writer, name->stack);
}

/* A module's data becomes one root for each variable. */
static void write_roots(struct writer *writer, const struct snapshot *snapshot,
                        const union entry_body *body, size_t count, uint32_t stack)
{
    struct root_name name, next;
    size_t first = 0;
    name_root(snapshot, &body->root, body->pointers[0].slot, &name);
    name.stack = body->root.has_frames ? stack : 0;
    for (size_t i = 1; body->root.kind == ROOT_GLOBAL && i < count; i++) {
        name_root(snapshot, &body->root, body->pointers[i].slot, &next);
        if (next.address == name.address)
            continue;
        write_root(writer, &name, body->pointers + first, i - first);
        name = next;
        first = i;
    }
    write_root(writer, &name, body->pointers + first, count - first);
}

/* Frames outside every module are left out. */
static uint32_t write_parked_stack(struct recorder *recorder, const struct snapshot *snapshot,
                                   const uint64_t *frames, size_t depth)
{
    uint32_t runtimes = 0, stack = 0;
    ARRAY_EACH(mapping, &snapshot->mappings)
        runtimes |= mapping->file->runtimes;
    while (depth--)
        ARRAY_EACH(mapping, &snapshot->mappings)
            if (frames[depth] >= mapping->start && frames[depth] < mapping->end)
                stack = catalog_write_stack(
                    &recorder->catalog, stack,
                    mapping_place(recorder, mapping, runtimes, frames[depth], false));
    return stack;
}

/* `stack` is that of the latest frames. False for an entry that makes no sense. */
static bool copy_entry(struct recorder *recorder, const struct snapshot *snapshot,
                       struct transfer_entry entry, union entry_body *body, uint32_t *stack)
{
    struct writer *writer = &recorder->writer;
    size_t pointers = excess(entry.size, sizeof body->root) / sizeof *body->pointers;
    if (entry.type == RECORD_HEAP_OBJECTS || entry.type == RECORD_HEAP_TYPES) {
        write_record(writer, entry.type, 1);
        write_bytes(writer, body->bytes, entry.size);
    } else if (entry.type == RECORD_HEAP_TYPE_NAME) {
        body->bytes[entry.size] = '\0';
        struct rule_text room;
        const char *type =
            type_guess(body->bytes, snapshot->mappings.items, snapshot->mappings.count, &room);
        write_record(writer, entry.type, 1);
        write_text(writer, type);
    } else if (entry.type == ENTRY_FRAMES && entry.size <= sizeof body->frames) {
        *stack =
            write_parked_stack(recorder, snapshot, body->frames, entry.size / sizeof *body->frames);
    } else if (entry.type == RECORD_HEAP_ROOT && pointers && body->root.kind < ROOT_KINDS) {
        write_roots(writer, snapshot, body, pointers, *stack);
    } else {
        return false;
    }
    return true;
}

static bool copy_entries(struct recorder *recorder, const struct snapshot *snapshot)
{
    static union entry_body body;
    struct transfer_entry entry;
    uint32_t stack = 0;
    for (off_t offset = sizeof(struct transfer_header);; offset += entry.size) {
        ssize_t size = pread(snapshot->graph_fd, &entry, sizeof entry, offset);
        if (size != sizeof entry)
            return size == 0;
        offset += size;
        if (entry.size > MAX_ENTRY_BYTES ||
            pread(snapshot->graph_fd, &body, entry.size, offset) != entry.size ||
            !copy_entry(recorder, snapshot, entry, &body, &stack))
            return false;
    }
}

static void warn_of_unnamed_roots(struct recorder *recorder, const struct snapshot *snapshot)
{
    ARRAY_EACH(mapping, &snapshot->mappings) {
        const char *problem = symbols_take_problem(mapping->file->symbols);
        if (problem)
            recorder_warn(recorder, "%s", problem);
    }
}

bool snapshot_write(struct recorder *recorder, const struct snapshot *snapshot, struct error *error)
{
    struct writer *writer = &recorder->writer;
    struct transfer_header header;
    if (!snapshot_read_header(snapshot, &header, error) || !check_room(writer, snapshot, error))
        return false;
    const struct snapshot_message *message = &snapshot->message;
    uint64_t time_us = excess(message->time_ns, writer->start_ns) / NS_PER_US;
    const uint64_t fields[] = {snapshot->process, time_us,        message->collection,
                               message->cause,    header.objects, header.marked_bytes,
                               header.gaps};
    write_numbers(writer, RECORD_SNAPSHOT, fields, COUNT_OF(fields));
    if (!copy_entries(recorder, snapshot))
        return FAIL(error, "the program wrote over it");
    ARRAY_EACH(sample, &snapshot->samples) {
        const uint64_t values[] = {sample->address, sample->stack, sample->size_bytes,
                                   sample->interval_bytes};
        write_numbers(writer, RECORD_HEAP_SAMPLE, values, COUNT_OF(values));
    }
    write_numbers(writer, RECORD_SNAPSHOT_END, fields, 1);
    warn_of_unnamed_roots(recorder, snapshot);
    return writer_flush(writer) ||
           FAIL(error, "%s; make room, or write elsewhere", strerror(writer->failure));
}

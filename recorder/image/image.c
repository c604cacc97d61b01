/* One process image: hands each of its messages to the right file, and keeps its totals. */
#include <unistd.h>

#include "base/common.h"
#include "recorder/recorder.h"

static uint64_t process_cpu_ns(const struct image *image)
{
    clockid_t clock;
    bool is_known =
        image->recorder->reads_cpu_clocks && clock_getcpuclockid(image->pid, &clock) == 0;
    return is_known ? clock_ns(clock) : 0;
}

struct image *image_open(struct recorder *recorder, pid_t pid, const struct request *hello,
                         int ring_fd, int pidfd)
{
    struct image *image = calloc(1, sizeof *image);
    if (!image || !ring_reader_open(&image->reader, ring_fd) ||
        !ARRAY_PUSH(&recorder->images, image)) {
        if (image)
            ring_reader_close(&image->reader);
        free(image);
        if (pidfd >= 0)
            close(pidfd);
        return NULL;
    }
    image->recorder = recorder;
    image->pid = pid;
    image->parent_pid = (pid_t)(hello->values[0] & INT32_MAX);
    image->pidfd = pidfd;
    image->cpu_at_open_ns = process_cpu_ns(image);
    memcpy(image->command, hello->text, sizeof image->command - 1);
    recorder->images_seen++;
    image_file_id(image);
    return image;
}

struct image *image_find(const struct recorder *recorder, pid_t pid)
{
    ARRAY_EACH(image, &recorder->images)
        if ((*image)->pid == pid)
            return *image;
    return NULL;
}

uint32_t image_file_id(struct image *image)
{
    if (image->file_id)
        return image->file_id;
    struct writer *writer = &image->recorder->writer;
    image->file_id = catalog_next_id(&image->recorder->catalog, RECORD_PROCESS);
    write_record(writer, RECORD_PROCESS, 4);
    write_uint(writer, image->file_id);
    write_uint(writer, (uint64_t)image->pid);
    write_uint(writer, (uint64_t)image->parent_pid);
    write_text(writer, image->command);
    return image->file_id;
}

static void handle_message(void *argument, const struct message *message);

static void handle_definition(struct image *image, const struct message *message)
{
    const struct definition_head *head = (const void *)message->body;
    if (head->type == MESSAGE_DEFINITION || map_get(&image->definitions_seen, head->serial))
        return;
    catalog_check(&image->recorder->catalog, map_put(&image->definitions_seen, head->serial, 1));
    handle_message(image, &(struct message){head->type, message->body + sizeof *head,
                                            message->size - sizeof *head});
}

static void handle_module(struct image *image, const struct message *message)
{
    image_map_module(image, (const void *)message->body,
                     message->body + sizeof(struct module_message));
}

static void handle_module_gone(struct image *image, const struct message *message)
{
    image_unmap_module(image, ((const struct module_gone_message *)message->body)->start);
}

static void handle_thread(struct image *image, const struct message *message)
{
    image_name_thread(image, (const void *)message->body);
}

static void handle_thread_end(struct image *image, const struct message *message)
{
    image_end_thread(image, (uint32_t)((const struct thread_message *)message->body)->thread);
}

static void handle_warning(struct image *image, const struct message *message)
{
    recorder_warn(image->recorder, "%s", message->body);
}

static const struct {
    size_t least_size;
    void (*handle)(struct image *image, const struct message *message);
} handlers[] = {
    [MESSAGE_DEFINITION] = {sizeof(struct definition_head), handle_definition},
    [MESSAGE_MODULE] = {sizeof(struct module_message), handle_module},
    [MESSAGE_MODULE_GONE] = {sizeof(struct module_gone_message), handle_module_gone},
    [MESSAGE_NAME] = {sizeof(struct name_message), image_define_name},
    [MESSAGE_LABELS] = {sizeof(struct labels_message), image_define_labels},
    [MESSAGE_THREAD] = {sizeof(struct thread_message), handle_thread},
    [MESSAGE_THREAD_END] = {sizeof(struct thread_message), handle_thread_end},
    [MESSAGE_WARNING] = {0, handle_warning},
    [MESSAGE_DEATHS] = {sizeof(struct deaths_message), live_objects_bury},
    [MESSAGE_CPU] = {0, image_record_sample},
    [MESSAGE_WALL] = {0, image_record_sample},
    [MESSAGE_ALLOCATION] = {0, image_record_sample},
    [MESSAGE_COLLECTION] = {0, image_record_sample},
};

static void handle_message(void *argument, const struct message *message)
{
    struct image *image = argument;
    unsigned type = message->type;
    for (size_t slot = 0; slot < RECORDER_EXTENSIONS; slot++) {
        const struct recorder_extension *extension = recorder_extensions[slot];
        if (extension->holds_message && extension->holds_message(image, message))
            return;
    }
    if (type < COUNT_OF(handlers) && handlers[type].handle &&
        message->size >= handlers[type].least_size) {
        handlers[type].handle(image, message);
        return;
    }
    for (size_t slot = 0; slot < RECORDER_EXTENSIONS; slot++) {
        const struct recorder_extension *extension = recorder_extensions[slot];
        if (extension->on_message && extension->on_message(image, message))
            return;
    }
    image->reader.damaged++;
}

uint64_t image_drain(struct image *image, bool has_ended)
{
    image->has_fresh_resident = false;
    uint64_t drained = ring_drain(&image->reader, has_ended, handle_message, image);
    if (image->reader.damaged)
        recorder_warn(image->recorder,
                      "Process %d left records half written, or wrote over them; some are lost.",
                      image->pid);
    return drained;
}

static void write_totals(struct image *image, bool has_ended)
{
    static const char *const names[] = {EACH_COUNTER(COUNTER_NAME)};
    struct recorder *recorder = image->recorder;
    uint64_t now[COUNTER_COUNT];
    for (int i = 0; i < COUNTER_COUNT; i++)
        now[i] = max_u64(image->reader.ring.header->counters[i], image->counters_written[i]);
    /* Only now is it certain that a sample which has not arrived never will. */
    if (has_ended)
        now[COUNTER_LOST] =
            max_u64(now[COUNTER_LOST], excess(now[COUNTER_ATTEMPTED], image->samples_received));
    else
        now[COUNTER_PROCESS_CPU_NS] = max_u64(now[COUNTER_PROCESS_CPU_NS],
                                              excess(process_cpu_ns(image), image->cpu_at_open_ns));
    if (memcmp(now, image->counters_written, sizeof now) == 0)
        return;
    recorder->samples_lost += now[COUNTER_LOST] - image->counters_written[COUNTER_LOST];
    recorder->has_seen_collector |= now[COUNTER_COLLECTOR_VERSION] != 0;
    uint32_t process = image_file_id(image);
    size_t changed = 0;
    for (int i = 0; i < COUNTER_COUNT; i++)
        changed += now[i] != image->counters_written[i];
    write_record(&recorder->writer, RECORD_TOTALS, 2);
    write_uint(&recorder->writer, process);
    write_map(&recorder->writer, changed);
    for (int i = 0; i < COUNTER_COUNT; i++)
        if (now[i] != image->counters_written[i])
            write_entry(&recorder->writer, names[i], now[i] - image->counters_written[i]);
    memcpy(image->counters_written, now, sizeof now);
}

void image_write_totals(struct image *image)
{
    write_totals(image, false);
}

void image_begin_file(struct image *image, const catalog_stacks *old_stacks)
{
    image->file_id = 0;
    /* These describe the process, so every file repeats them. */
    image->counters_written[COUNTER_COLLECTOR_VERSION] = 0;
    image->counters_written[COUNTER_PERF_DENIED] = 0;
    image_file_id(image);
    image_threads_begin_file(image);
    live_objects_carry_over(image, old_stacks);
}

void image_close(struct image *image)
{
    struct recorder *recorder = image->recorder;
    image_drain(image, true);
    CALL_EXTENSIONS(on_image_end, image);
    write_totals(image, true);
    ARRAY_EACH(entry, &recorder->images)
        if (*entry == image)
            *entry = recorder->images.items[--recorder->images.count];
    image_forget_threads(image);
    while (image->mappings.count)
        image_unmap_module(image, image->mappings.items[0].start);
    ARRAY_FREE(&image->mappings);
    ARRAY_FREE(&image->live);
    address_index_free(&image->live_by_address);
    map_free(&image->definitions_seen);
    map_free(&image->frame_places);
    map_free(&image->names);
    map_free(&image->label_sets);
    ring_reader_close(&image->reader);
    if (image->pidfd >= 0)
        close(image->pidfd);
    free(image);
}

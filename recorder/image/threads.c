#include "recorder/image/threads.h"

#include "base/common.h"
#include "recorder/image/type_guesses.h"

enum {
    MAX_LABELS = 64
};

_Static_assert((int)SAMPLE_FAILED == CONTEXT_UNWIND_FAILED &&
                   (int)SAMPLE_RECOVERED == CONTEXT_RECOVERED &&
                   (int)SAMPLE_CAPPED == CONTEXT_CAPPED && (int)SAMPLE_SYSTEM == CONTEXT_SYSTEM &&
                   (int)SAMPLE_BLOCKED == CONTEXT_BLOCKED,
               "a sample's low flags go to the file as they are");

static struct image_thread *add_thread(struct image *image, uint32_t tid)
{
    struct image_thread *thread = calloc(1, sizeof *thread);
    if (!catalog_check(&image->recorder->catalog,
                       thread && map_put(&image->threads, tid, (uintptr_t)thread))) {
        free(thread);
        return NULL;
    }
    thread->tid = tid;
    thread->is_chosen = pattern_matches(&image->recorder->thread_pattern, "");
    return thread;
}

struct image_thread *image_thread(struct image *image, uint32_t tid)
{
    if (image->latest_thread && image->latest_thread->tid == tid)
        return image->latest_thread;
    struct image_thread *thread = (struct image_thread *)map_get(&image->threads, tid);
    return image->latest_thread = thread ? thread : add_thread(image, tid);
}

static void forget_file_ids(struct image_thread *thread)
{
    thread->file_id = thread->latest_context.id = 0;
    ARRAY_FREE(&thread->previous);
    map_free(&thread->contexts);
}

void image_end_thread(struct image *image, uint32_t tid)
{
    struct image_thread *thread = (struct image_thread *)map_remove(&image->threads, tid);
    if (thread)
        forget_file_ids(thread);
    free(thread);
    image->latest_thread = NULL;
}

void image_threads_begin_file(struct image *image)
{
    MAP_EACH(entry, &image->threads)
        forget_file_ids((struct image_thread *)entry->value);
}

void image_forget_threads(struct image *image)
{
    image_threads_begin_file(image);
    MAP_EACH(entry, &image->threads)
        free((struct image_thread *)entry->value);
    map_free(&image->threads);
    image->latest_thread = NULL;
}

void image_name_thread(struct image *image, const struct thread_message *message)
{
    struct image_thread *thread = image_thread(image, (uint32_t)message->thread);
    if (!thread)
        return;
    memcpy(thread->name, message->name, sizeof thread->name - 1);
    thread->is_chosen = pattern_matches(&image->recorder->thread_pattern, thread->name);
    if (!thread->file_id)
        return;
    write_record(&image->recorder->writer, RECORD_THREAD_NAME, 2);
    write_uint(&image->recorder->writer, thread->file_id);
    write_text(&image->recorder->writer, thread->name);
}

uint32_t image_thread_file_id(struct image *image, struct image_thread *thread)
{
    if (thread->file_id)
        return thread->file_id;
    struct writer *writer = &image->recorder->writer;
    uint32_t process = image_file_id(image);
    thread->file_id = catalog_next_id(&image->recorder->catalog, RECORD_THREAD);
    write_record(writer, RECORD_THREAD, 4);
    write_uint(writer, thread->file_id);
    write_uint(writer, process);
    write_uint(writer, thread->tid);
    write_text(writer, thread->name);
    return thread->file_id;
}

/* Returns the number of texts, which is twice that of labels. */
static size_t copy_labels(const struct image *image, uint32_t id, uint32_t *texts)
{
    uint64_t set = map_get(&image->label_sets, id);
    if (!set)
        return 0;
    const struct interned *kept = &image->recorder->label_sets.entries.items[set - 1];
    memcpy(texts, kept->bytes, kept->size);
    return kept->size / sizeof *texts;
}

void image_define_labels(struct image *image, const struct message *message)
{
    struct catalog *catalog = &image->recorder->catalog;
    const struct labels_message *head = (const void *)message->body;
    const char *text = (const char *)(head + 1);
    uint32_t texts[2 * MAX_LABELS];
    size_t inherited = copy_labels(image, head->base, texts), count = inherited;
    for (size_t end = 2 * min_u64(inherited / 2 + head->count, MAX_LABELS);
         count < end && text < message->body + message->size; text += strlen(text) + 1)
        texts[count++] = catalog_text(catalog, text);
    for (size_t i = 0; i < inherited && count > inherited; i += 2)
        count = texts[i] == texts[inherited] ? inherited : count;
    uint32_t set;
    if (count >= 2)
        catalog_check(catalog, intern_bytes(&image->recorder->label_sets, texts,
                                            count / 2 * 2 * sizeof *texts, &set) &&
                                   map_put(&image->label_sets, head->id, set));
}

/* An object's type is a label like any other, so that reports can filter and group by it. */
static size_t write_label_texts(struct image *image, const struct sample_head *head, uint32_t *ids)
{
    struct catalog *catalog = &image->recorder->catalog;
    size_t count = copy_labels(image, head->labels, ids);
    uint32_t type = (uint32_t)map_get(&image->names, head->object_type);
    if (type) {
        ids[count++] = catalog_text(catalog, "type");
        struct rule_text room;
        ids[count++] =
            catalog_text(catalog, type_guess(catalog_function_at(catalog, type).function,
                                             image->mappings.items, image->mappings.count, &room));
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = catalog_write_text(catalog, ids[i]);
    return count;
}

static uint32_t write_context(struct image *image, struct image_thread *thread,
                              const struct sample_head *head, uint32_t cpu, uint32_t flags)
{
    struct writer *writer = &image->recorder->writer;
    uint32_t labels[2 * MAX_LABELS + 2];
    size_t label_count = write_label_texts(image, head, labels);
    uint32_t thread_id = image_thread_file_id(image, thread);
    uint32_t id = catalog_next_id(&image->recorder->catalog, RECORD_CONTEXT);
    write_record(writer, RECORD_CONTEXT, 5);
    write_uint(writer, id);
    write_uint(writer, thread_id);
    write_uint(writer, cpu);
    write_uint(writer, flags);
    write_array(writer, label_count);
    for (size_t i = 0; i < label_count; i++)
        write_uint(writer, labels[i]);
    return id;
}

uint32_t image_context(struct image *image, struct image_thread *thread,
                       const struct sample_head *head)
{
    uint32_t flags = head->flags & (2 * CONTEXT_BLOCKED - 1);
    uint32_t cpu = head->cpu < UNKNOWN_CPU ? head->cpu + 1 : 0;
    uint64_t key = mix_bits(map_pair(head->labels, head->object_type)) ^ map_pair(cpu, flags);
    if (thread->latest_context.id && thread->latest_context.key == key)
        return thread->latest_context.id;
    uint32_t id = (uint32_t)map_get(&thread->contexts, key);
    if (!id) {
        id = write_context(image, thread, head, cpu, flags);
        catalog_check(&image->recorder->catalog, map_put(&thread->contexts, key, id));
    }
    thread->latest_context.key = key;
    return thread->latest_context.id = id;
}

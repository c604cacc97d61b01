#include "languages/guile/module/procedures.h"

#include <pthread.h>
#include <string.h>

#include "base/map.h"
#include "languages/guile/module/debug_info.h"

enum {
    RECENT_COUNT = 256,
    UNCOUNTED = 1, /* in the maps, which hold no 0; other values are twice the id */
};

/* The ids of addresses, as callees or as lines, and how to get one that is not known yet. */
struct id_cache {
    struct map known;
    uint64_t (*learn)(const struct code_description *code);
};

/* Guards the maps. No Scheme code runs under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static uint64_t look_up(const struct map *map, uint64_t key)
{
    take_lock();
    uint64_t value = map_get(map, key);
    release_lock();
    return value;
}

/* Without memory for it, it is just learnt again. */
static void remember(struct map *map, uint64_t key, uint64_t value)
{
    take_lock();
    map_put(map, key, value);
    release_lock();
}

static void guard_against_fork(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}

void procedures_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_against_fork);
    debug_info_prepare();
}

static uint64_t learn_callee(const struct code_description *code)
{
    return (uintptr_t)rtprof_define_callee(code->name, code->file, code->first_line,
                                           code->is_primitive);
}

/* An instruction from another file, by way of a macro or of inlining, counts on the procedure's
 * first line, since a line's id has one file. */
static uint64_t learn_line(const struct code_description *code)
{
    static struct map lines;
    uint64_t callee = code->is_primitive ? 0 : learn_callee(code);
    if (!callee)
        return 0;
    int line = strcmp(code->file, code->line_file) == 0 ? code->line : code->first_line;
    uint64_t key = mix_bits(callee) ^ (uint64_t)line;
    uint64_t id = look_up(&lines, key);
    if (id)
        return id;
    id = rtprof_line_define(code->name, code->file, (uint32_t)code->first_line, (uint32_t)line);
    if (id)
        remember(&lines, key, id);
    return id;
}

/* Asyncs are blocked because the program's signal handlers must not run, or throw, in here.
 *
 * The hooked instruction becomes a return address. If it is also a real one, a collection takes
 * that call for unfinished, and wipes the slots that hold its results. An odd address belongs to no
 * call, so then every slot is kept. */
struct interlude interlude_begin(void)
{
    scm_thread *thread = guile_thread();
    struct interlude interlude = {rtprof_scheme_mute(), thread->vm.ip};
    thread->block_asyncs++;
    thread->vm.ip = (uint32_t *)((uintptr_t)interlude.ip | 1);
    return interlude;
}

void interlude_end(struct interlude interlude)
{
    scm_thread *thread = guile_thread();
    thread->vm.ip = interlude.ip;
    thread->block_asyncs--;
    rtprof_scheme_unmute(interlude.before);
}

struct lesson {
    struct id_cache *cache;
    uintptr_t address;
    uint64_t id;
};

static SCM take_lesson(void *argument)
{
    struct lesson *lesson = argument;
    struct code_description code = describe_code(lesson->address);
    bool is_counted = code.name && !is_scheme_module_code(code.name, code.file);
    lesson->id = is_counted ? lesson->cache->learn(&code) : 0;
    return SCM_BOOL_T;
}

static SCM give_up(void *unused, SCM key, SCM arguments)
{
    (void)unused, (void)key, (void)arguments;
    rtprof_warn("Some Scheme code has unreadable debug information, and was not counted.");
    return SCM_BOOL_F;
}

static uint64_t learn(struct id_cache *cache, uintptr_t address)
{
    struct lesson lesson = {cache, address, 0};
    struct interlude interlude = interlude_begin();
    scm_internal_catch(SCM_BOOL_T, take_lesson, &lesson, give_up, NULL);
    interlude_end(interlude);
    return lesson.id;
}

/* `recent` is the calling thread's, which spares it the lock. */
static uint64_t recall(struct id_cache *cache, struct map_entry *recent, const uint32_t *code)
{
    uintptr_t address = (uintptr_t)code;
    struct map_entry *entry = &recent[address / sizeof *code % RECENT_COUNT];
    if (entry->key == address)
        return entry->value;
    uint64_t stored = look_up(&cache->known, address);
    uint64_t id = stored ? stored / 2 : learn(cache, address);
    if (!stored)
        remember(&cache->known, address, id ? 2 * id : UNCOUNTED);
    *entry = (struct map_entry){address, id};
    return id;
}

static struct id_cache callees = {.learn = learn_callee};

bool was_counted(const uint32_t *entry)
{
    return look_up(&callees.known, (uintptr_t)entry) != 0;
}

const struct rtprof_callee *callee_at(const uint32_t *entry)
{
    static _Thread_local struct map_entry recent[RECENT_COUNT];
    return (const struct rtprof_callee *)recall(&callees, recent, entry);
}

uint32_t line_at(const uint32_t *instruction)
{
    static struct id_cache lines = {.learn = learn_line};
    static _Thread_local struct map_entry recent[RECENT_COUNT];
    return (uint32_t)recall(&lines, recent, instruction);
}

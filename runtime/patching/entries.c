#include "runtime/patching/entries.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/signal_mask.h"
#include "protocol/filters.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/unwind/detours.h"
#include "runtime/handler/wait.h"
#include "runtime/lock.h"
#include "runtime/process/stragglers.h"

enum {
    ATTEMPTS = 3
};

/* Other threads may be waiting for ours to take a signal meanwhile. */
static const uint64_t attempt_ns = 600 * NS_PER_MS;

/* A thread may be in a detour at any time, so none is ever freed. */
static struct patch {
    uintptr_t entry;
    void *replacement;
    uint64_t module; /* its identity */
    const struct detour *detour;
    struct entry_hook *waiting; /* while it is being applied */
} patches[MAX_DETOURS];
static size_t patch_count;

#define EACH_PATCH(each)                                                                           \
    for (struct patch *each = patches; (each) < patches + patch_count; (each)++)

static bool is_near(uintptr_t one, uintptr_t other)
{
    return max_u64(one, other) - min_u64(one, other) < DETOUR_REACH_BYTES;
}

/* The kernel takes a hint only if it is free. */
static struct detour *map_at(uintptr_t hint, uintptr_t entry)
{
    void *memory = mmap((void *)hint, sizeof(struct detour), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED && is_near((uintptr_t)memory, entry))
        return memory;
    if (memory != MAP_FAILED)
        munmap(memory, sizeof(struct detour));
    return NULL;
}

/* Below the module if possible, since above a program is where its heap grows. */
static struct detour *map_near(uintptr_t entry, const struct code_module *module)
{
    uintptr_t latest = patch_count ? (uintptr_t)patches[patch_count - 1].detour : 0;
    uintptr_t low = latest && latest < entry && is_near(latest, entry) ? latest : module->start;
    struct detour *detour = NULL;
    for (uintptr_t gap = PAGE_BYTES; !detour && gap < min_u64(low, DETOUR_REACH_BYTES); gap *= 2)
        detour = map_at(low - gap, entry);
    for (uintptr_t gap = DETOUR_REACH_BYTES / 2; !detour && gap >= PAGE_BYTES; gap -= gap / 8)
        detour = map_at(module->end + gap, entry);
    return detour;
}

static enum entry_outcome add_patch(const struct entry_hook *hook)
{
    struct code_module module;
    if (!module_map_find(hook->entry, &module) || hook->entry < module.code_start)
        return ENTRY_IS_UNMOVABLE;
    if (!filters_allow_patching())
        return ENTRY_IS_PROTECTED;
    struct detour *detour = patch_count < MAX_DETOURS ? map_near(hook->entry, &module) : NULL;
    if (!detour)
        return ENTRY_HAS_NO_ROOM;
    enum entry_outcome outcome = ENTRY_PATCHED;
    if (!detour_build(detour, hook->entry, round_up(module.code_end, PAGE_BYTES),
                      hook->replacement))
        outcome = ENTRY_IS_UNMOVABLE;
    else if (mprotect(detour, sizeof *detour, PROT_READ | PROT_EXEC) != 0)
        outcome = ENTRY_IS_PROTECTED;
    if (outcome != ENTRY_PATCHED) {
        munmap(detour, sizeof *detour);
        return outcome;
    }
    detours_add(detour);
    patches[patch_count++] =
        (struct patch){hook->entry, hook->replacement, module_identity(hook->entry), detour, NULL};
    return outcome;
}

/* Its module may be gone, or loaded afresh. */
static bool site_holds(const struct patch *patch, const uint8_t bytes[PATCH_BYTES])
{
    return module_identity(patch->entry) == patch->module &&
           memcmp((const void *)patch->detour->site, bytes, PATCH_BYTES) == 0;
}

static struct patch *find_patch(const struct entry_hook *hook)
{
    EACH_PATCH(patch)
    if (patch->entry == hook->entry && patch->replacement == hook->replacement &&
        (site_holds(patch, patch->detour->unpatched) || site_holds(patch, patch->detour->patched)))
        return patch;
    return NULL;
}

/* It stays executable, for the other threads. */
static bool set_writable(const struct patch *patch, bool is_writable)
{
    uintptr_t site = patch->detour->site, page = site - site % (uintptr_t)getpagesize();
    return (!is_writable || filters_allow_patching()) &&
           mprotect((void *)page, site + PATCH_BYTES - page,
                    PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0)) == 0;
}

static void prepare(struct entry_hook *hook)
{
    hook->outcome = find_patch(hook) ? ENTRY_PATCHED : add_patch(hook);
    struct patch *patch = find_patch(hook);
    if (!patch)
        return;
    __atomic_store_n(hook->original, patch->detour->original, __ATOMIC_SEQ_CST);
    /* A patch stays when it could not be removed. */
    if (site_holds(patch, patch->detour->patched))
        return;
    if (set_writable(patch, true))
        patch->waiting = hook;
    else
        hook->outcome = ENTRY_IS_PROTECTED;
}

static bool is_inside_patch(uintptr_t pc)
{
    EACH_PATCH(patch)
    if (patch->waiting && pc > patch->detour->site && pc < patch->detour->site + PATCH_BYTES)
        return true;
    return false;
}

/* Signals are blocked, since a handler that met a closed gate would wait for its own thread. */
static bool apply_waiting(void)
{
    size_t count = 0;
    sigset_t previous = block_all_signals();
    EACH_PATCH(patch)
    {
        if (patch->waiting)
            patch_close(patch->detour->site);
        count += patch->waiting != NULL;
    }
    bool is_clear =
        !count || PATCH_IS_ONE_INSTRUCTION || stragglers_await(is_inside_patch, attempt_ns);
    EACH_PATCH(patch)
    if (patch->waiting)
        patch_open(patch->detour->site,
                   is_clear ? patch->detour->patched : patch->detour->unpatched);
    restore_signals(&previous);
    return is_clear;
}

void entries_patch(struct entry_hook *hooks, size_t count)
{
    ASSERT_AGENT_LOCKED();
    int saved = errno;
    for (size_t i = 0; i < count; i++)
        prepare(&hooks[i]);
    bool is_applied = apply_waiting();
    for (int attempt = 1; !is_applied && attempt < ATTEMPTS; attempt++) {
        pause_briefly(attempt_ns / 10);
        is_applied = apply_waiting();
    }
    EACH_PATCH(patch)
    {
        if (!patch->waiting)
            continue;
        set_writable(patch, false);
        patch->waiting->outcome = is_applied ? ENTRY_PATCHED : ENTRY_IS_IN_USE;
        patch->waiting = NULL;
    }
    errno = saved;
}

/* A patch is one instruction, so no thread can be inside it. */
void entries_restore_all(void)
{
    ASSERT_AGENT_LOCKED();
    int saved = errno;
    EACH_PATCH(patch)
    {
        if (!site_holds(patch, patch->detour->patched) || !set_writable(patch, true))
            continue;
        sigset_t previous = block_all_signals();
        patch_close(patch->detour->site);
        patch_open(patch->detour->site, patch->detour->unpatched);
        restore_signals(&previous);
        set_writable(patch, false);
    }
    errno = saved;
}

const char *entry_obstacle(enum entry_outcome outcome)
{
    static const char *const reasons[] = {
        [ENTRY_IS_UNMOVABLE] =
            "its first instructions cannot be moved; remove any breakpoint there",
        [ENTRY_HAS_NO_ROOM] = "no memory could be mapped near it; raise `ulimit -v`",
        [ENTRY_IS_PROTECTED] = "the system forbids changing code, as MemoryDenyWriteExecute and "
                               "SELinux do; allow that",
        [ENTRY_IS_IN_USE] = "/proc did not show that the other threads were clear of it; try "
                            "again, or record from the program's start",
    };
    return reasons[outcome];
}

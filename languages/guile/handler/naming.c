#include "languages/guile/handler/naming.h"

#include <time.h>

#include "languages/guile/handler/code.h"
#include "languages/guile/handler/methods.h"
#include "languages/guile/handler/registries.h"
#include "languages/guile/handler/search.h"
#include "languages/guile/handler/state.h"
#include "languages/guile/names.h"

enum {
    SAVED_NS = 40 * 1000 * 1000, /* the most that is saved up for a burst of new code */
    LEAST_UNSEARCHED = 25,
    RECHECK_SAMPLES = 2,
    HOT_MISSES = 12,
};

/* Time for searches, under the owners' lock. */
struct allowance {
    int64_t share; /* one part in this many of the time that passes */
    _Atomic int64_t spent_until_ns;
};

/* Top-level forms pass quickly, and a search finds nothing for them. So that they do not use up all
 * the time, some is kept for closures that are met again and again. */
static struct allowance for_growth = {.share = 100}, for_new_closures = {.share = 200},
                        for_hot_closures = {.share = 50}, for_methods = {.share = 200};

/* A closure that seemed to have no owner may have been on its way into a tree. The count of samples
 * at which to look again, or 0. */
static _Atomic uint64_t recheck_at;

/* Since the latest recording started. */
static _Atomic uint64_t unsearched, earlier_samples;
static _Atomic uint64_t searches, finds;
static atomic_flag has_warned = ATOMIC_FLAG_INIT;

static int64_t clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static bool has_time(const struct allowance *allowance)
{
    return !allowance || allowance->spent_until_ns <= clock_ns(CLOCK_MONOTONIC);
}

/* Returns what `end_search` needs, or 0 when there can be none now. */
static int64_t begin_search(const struct allowance *allowance)
{
    if (!has_time(allowance) || !owners_try_lock())
        return 0;
    values_keep_copies(true);
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void end_search(struct allowance *allowance, int64_t start_ns)
{
    if (allowance) {
        int64_t earliest_ns = clock_ns(CLOCK_MONOTONIC) - SAVED_NS * allowance->share;
        int64_t from_ns = allowance->spent_until_ns;
        allowance->spent_until_ns =
            (from_ns > earliest_ns && from_ns ? from_ns : earliest_ns) +
            (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * allowance->share;
    }
    values_keep_copies(false);
    owners_unlock();
}

void naming_start(void)
{
    owners_catch_up();
    unsearched = searches = finds = 0;
    earlier_samples = guile.tables->samples;
    atomic_flag_clear(&has_warned);
}

static struct owner *owner_at(uintptr_t address)
{
    const struct claim *claim = claim_find(address);
    return claim ? claim->owner : NULL;
}

/* A procedure is known by its body, which it holds in a box. */
static const struct claim *claim_of_body(struct value procedure)
{
    for (size_t i = 0; i < free_variable_count(procedure); i++) {
        struct value part = free_variable(procedure, i);
        const struct claim *claim =
            claim_find(value_is(part, scm_tc7_variable) ? value_word(part, 1) : part.bits);
        if (claim && claim->owner)
            return claim;
    }
    return NULL;
}

static struct owner *known_owner(struct value closure)
{
    struct owner *owner = owner_at(closure.bits);
    const struct claim *body = owner ? NULL : claim_of_body(closure);
    return body ? body->owner : owner;
}

static struct owner *search_for(struct value closure, struct allowance *allowance)
{
    int64_t start_ns = begin_search(allowance);
    if (!start_ns)
        return NULL;
    search_owners(closure.is_own_thread);
    searches++;
    if (known_owner(closure)) {
        finds++;
    } else {
        search_give_up_on(closure);
        recheck_at = guile.tables->samples + RECHECK_SAMPLES;
    }
    end_search(allowance, start_ns);
    return known_owner(closure);
}

/* A top-level form has no name to lose. The searches so far tell what share has one. */
static void count_unsearched(void)
{
    uint64_t count = ++unsearched * finds / (searches + 1);
    uint64_t samples = guile.tables->samples - earlier_samples;
    if (count >= LEAST_UNSEARCHED && 20 * count >= samples &&
        !atomic_flag_test_and_set(&has_warned))
        rtprof_warn("Guile evaluated new code faster than rtprof may search it, so lambda@eval "
                    "can include procedures that have a name. Compiled code always has its names.");
}

static bool follow_growth(bool is_own_thread)
{
    int64_t start_ns = begin_search(&for_growth);
    if (!start_ns)
        return false;
    search_growth(is_own_thread);
    end_search(&for_growth, start_ns);
    return true;
}

static uint64_t count_miss(scm_t_bits closure)
{
    struct memo *memo = &guile.tables->misses[scramble(closure) % GUILE_RECENT_SLOTS];
    uint64_t misses;
    misses = memo_read(memo, closure, &misses) ? misses + 1 : 1;
    memo_write(memo, closure, misses);
    return misses;
}

static struct owner *find_owner(struct value closure)
{
    uint64_t misses = count_miss(closure.bits);
    if ((misses & (misses - 1)) == 0 && follow_growth(closure.is_own_thread) &&
        known_owner(closure))
        return known_owner(closure);
    if (has_time(&for_new_closures))
        return search_for(closure, &for_new_closures);
    if (misses >= HOT_MISSES && has_time(&for_hot_closures))
        return search_for(closure, &for_hot_closures);
    count_unsearched();
    return owner_anonymous();
}

struct owner *naming_owner_of(scm_t_bits slot, bool is_own_thread)
{
    struct owner *owner = owner_at(slot);
    if (owner)
        return owner;
    struct value closure = value_at(slot, is_own_thread);
    /* On the way into a body, the slot has only its box. */
    if (value_is(closure, scm_tc7_variable))
        return owner_at(value_word(closure, 1));
    if (!is_evaluator_closure(closure))
        return NULL;
    owner = known_owner(closure);
    return owner ? owner : find_owner(closure);
}

static void search_methods(struct allowance *allowance, bool is_own_thread)
{
    int64_t start_ns = begin_search(allowance);
    if (!start_ns)
        return;
    guile.tables->has_new_code = false;
    name_compiled_methods(module_tree(is_own_thread));
    end_search(allowance, start_ns);
}

void naming_end_sample(bool is_own_thread)
{
    if (++guile.tables->samples >= recheck_at && recheck_at && follow_growth(is_own_thread))
        recheck_at = 0;
    if (guile.tables->has_new_code)
        search_methods(&for_methods, is_own_thread);
}

enum guile_naming rtprof_guile_name_procedure(uintptr_t procedure, struct rtprof_procedure *name)
{
    if (!guile.tables)
        return NAMED_BY_CODE;
    struct value closure = value_at(procedure, true);
    guile_frame_at(value_is(closure, scm_tc7_program) ? value_word(closure, 1) : 0);
    if (!is_evaluator_closure(closure))
        return NAMED_BY_CODE;
    owners_catch_up();
    struct owner *owner = search_for(closure, NULL);
    owner = owner ? owner : owner_anonymous();
    *name = (struct rtprof_procedure){.name = owner->name, .file = owner->file};
    const struct claim *body = claim_of_body(closure);
    return owner != owner_anonymous() && body && body->depth == 1 ? NAMED_ITSELF : NAMED_BY_HOLDER;
}

const char *rtprof_guile_name_method(uintptr_t code)
{
    if (guile.tables && !owner_at(code))
        search_methods(NULL, true);
    const struct owner *owner = guile.tables ? owner_at(code) : NULL;
    return owner ? owner->name : NULL;
}

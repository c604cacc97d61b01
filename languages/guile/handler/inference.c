#include "languages/guile/handler/inference.h"

#include "languages/guile/handler/code.h"
#include "languages/guile/handler/owners.h"
#include "languages/guile/handler/search.h"
#include "languages/guile/handler/state.h"

enum {
    MAX_REACHED = 96,
    MAX_CODE_WORDS = 256,
    MAX_PARTS = 64,
    CALL_WORDS = 2,
    LONGEST_SETUP = 6,        /* words between loading a part and calling it */
    SAMPLES_TO_REMEMBER = 32, /* since trees grow, and variables change */
};

/* The word of its closure that an instruction calls, or 0. */
static size_t word_called_at(const uint32_t *call)
{
    if ((*call & 0xff) != OP_CALL)
        return 0;
    const uint32_t *last = call - 1;
    while (call - last < LONGEST_SETUP &&
           ((*last & 0xff) == OP_MOV || *last == OP_HANDLE_INTERRUPTS))
        last--;
    return closure_word_loaded_by(last);
}

struct code {
    struct range range;
    uint64_t called_words; /* a set; the other parts are called last, if at all */
};

static struct code code_of(struct value closure)
{
    const uint32_t *start = (const uint32_t *)value_word(closure, 1), *at = start + 1;
    uint64_t called = 0;
    for (;
         at - start < MAX_CODE_WORDS && guile_is_evaluator((uintptr_t)at) && !starts_function(*at);
         at++)
        called |= UINT64_C(1) << word_called_at(at) % MAX_PARTS;
    return (struct code){{(uintptr_t)start, (uintptr_t)at}, called};
}

struct reached {
    size_t count;
    scm_t_bits closures[MAX_REACHED];
};

/* False when there are too many. A variable is a box, or that of a procedure that is called. */
static bool reach(struct reached *reached, struct value part)
{
    if (value_is(part, scm_tc7_variable))
        part = value_field(part, 1);
    if (!is_evaluator_closure(part))
        return true;
    for (size_t i = 0; i < reached->count; i++)
        if (reached->closures[i] == part.bits)
            return true;
    if (reached->count == MAX_REACHED)
        return false;
    reached->closures[reached->count++] = part.bits;
    return true;
}

static const struct owner *owner_of(scm_t_bits closure)
{
    const struct claim *claim = claim_find(closure);
    return claim ? claim->owner : NULL;
}

static scm_t_bits follow_tail_calls(struct value start, uintptr_t ip)
{
    struct reached reached;
    scm_t_bits found = 0;
    reached.count = 0;
    reach(&reached, start);
    for (size_t next = 0; next < reached.count; next++) {
        struct value closure = value_at(reached.closures[next], start.is_own_thread);
        if (!is_evaluator_closure(closure))
            return 0;
        struct code code = code_of(closure);
        if (range_holds(code.range, ip)) {
            if (found && owner_of(found) != owner_of(closure.bits))
                return 0;
            found = found ? found : closure.bits;
        }
        for (size_t i = 0; i < free_variable_count(closure); i++)
            if (!(code.called_words >> (FIRST_FREE_VARIABLE + i) % MAX_PARTS & 1) &&
                !reach(&reached, free_variable(closure, i)))
                return 0;
    }
    return found;
}

scm_t_bits infer_closure(scm_t_bits caller, uintptr_t return_ip, uintptr_t ip, bool is_own_thread)
{
    uint64_t age = guile.tables->samples / SAMPLES_TO_REMEMBER;
    uint64_t key = scramble(scramble(scramble(caller) + return_ip) + ip);
    struct memo *memo = &guile.tables->inferred[key % GUILE_RECENT_SLOTS];
    uint64_t closure = 0;
    if (memo_read(memo, key + scramble(age), &closure))
        return closure;
    struct value whole = value_at(caller, is_own_thread);
    bool is_its_code =
        is_evaluator_closure(whole) && range_holds(code_of(whole).range, return_ip - 1);
    size_t word = is_its_code ? word_called_at((const uint32_t *)return_ip - CALL_WORDS) : 0;
    closure = word ? follow_tail_calls(value_field(whole, word), ip) : 0;
    memo_write(memo, key + scramble(age), closure);
    return closure;
}

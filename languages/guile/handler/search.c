#include "languages/guile/handler/search.h"

#include "languages/guile/handler/code.h"
#include "languages/guile/handler/methods.h"
#include "languages/guile/handler/owners.h"
#include "languages/guile/handler/registries.h"

enum {
    MAX_BINDINGS = 1 << 17,
    MAX_PENDING = 1 << 14,
    MAX_MODULE_DEPTH = 16,
    MAX_ARGUMENTS = 1024,
    HELD_OBJECTS = 64, /* that are looked at behind one variable */
};

struct binding {
    scm_t_bits symbol, value, module;
};

/* A procedure, or data that may hold some, and where to get a name for them. */
struct source {
    enum claim_kind kind;
    struct value symbol, module, method;
};

/* Mapped, so that the collector does not see it. */
static struct {
    uint32_t number;
    size_t binding_count, pending_count;
    struct pending {
        scm_t_bits closure;
        uint32_t depth;
    } pending[MAX_PENDING];
    scm_t_bits held[HELD_OBJECTS];
    struct binding bindings[MAX_BINDINGS];
} * search;

bool search_prepare(void)
{
    search = map_table(sizeof *search);
    return search != NULL;
}

bool is_evaluator_closure(struct value value)
{
    return value_is(value, scm_tc7_program) && guile_is_evaluator(value_word(value, 1));
}

/* A procedure that another one made counts towards its maker, in whose tree it lies deeper. */
static bool may_claim(const struct claim *claim, enum claim_kind kind, uint32_t depth)
{
    return !claim || claim->search != search->number ||
           (claim->kind == kind && claim->depth < depth);
}

static void push(struct value closure, uint32_t depth)
{
    if (is_evaluator_closure(closure) && search->pending_count < MAX_PENDING)
        search->pending[search->pending_count++] = (struct pending){closure.bits, depth};
}

/* A procedure has its body's box and an environment, and no part of a body has both. */
static bool is_procedure(struct value closure)
{
    bool has_box = false, has_environment = false;
    for (size_t i = 0; i < free_variable_count(closure); i++) {
        struct value part = free_variable(closure, i);
        has_box |= value_is(part, scm_tc7_variable);
        has_environment |= value_is(part, scm_tc7_vector) || value_is_module(part) ||
                           part.bits == SCM_UNPACK(SCM_BOOL_F);
    }
    return has_box && has_environment;
}

/* What is in a box until the part first runs: a closure that fills that very box. */
static void note_empty_box(struct value box, const struct claim *filler)
{
    struct claim *claim = filler->kind == CLAIM_ANONYMOUS ? NULL : claim_add(box.bits);
    if (!claim)
        return;
    claim->owner = filler->owner;
    claim->kind = filler->kind;
    claim->depth = filler->depth;
    claim->is_empty_box = true;
}

/* A part is held directly, in a list of arguments, or in a box. A module's variable looks like such
 * a box, but leads to another procedure. Only parts hold those: a procedure's own box may hold the
 * next clause of a case-lambda. */
static void push_parts(struct value closure, const struct claim *claim)
{
    uint32_t depth = claim ? claim->depth + 1 : 1;
    for (size_t i = 0; i < free_variable_count(closure); i++) {
        struct value part = free_variable(closure, i);
        if (value_is(part, scm_tc7_variable)) {
            if (claim && value_word(part, 1) == closure.bits)
                note_empty_box(part, claim);
            part = value_field(part, 1);
            if (!is_evaluator_closure(part) || (is_procedure(part) && !is_procedure(closure)))
                continue;
        }
        push(part, depth);
        for (size_t n = 0; n < MAX_ARGUMENTS && is_evaluator_closure(pair_first(part)); n++) {
            push(pair_first(part), depth);
            part = pair_rest(part);
        }
    }
}

static void claim_pending(struct owner *owner, enum claim_kind kind, bool is_own_thread)
{
    while (search->pending_count) {
        struct pending next = search->pending[--search->pending_count];
        struct claim *claim = owner ? claim_add(next.closure) : NULL;
        if (!claim || !may_claim(claim, kind, next.depth) ||
            (claim->search == search->number && claim->owner == owner))
            continue;
        claim->owner = owner;
        claim->kind = kind;
        claim->depth = next.depth;
        claim->search = search->number;
        push_parts(value_at(next.closure, is_own_thread), claim);
    }
}

/* An alias does not rename a procedure. */
static struct owner *find_owner(struct value procedure, const struct source *source)
{
    char name[HOST_NAME_BYTES], file[HOST_NAME_BYTES];
    bool has_name = source->method.words ? method_name(source->method, name)
                                         : value_text(procedure_name(procedure), name) ||
                                               value_text(source->symbol, name);
    bool has_file = has_name && value_text(struct_field(source->module, MODULE_FILENAME), file);
    return has_name ? owner_named(name, has_file ? file : "") : NULL;
}

/* Many procedures may share a body, so that is claimed and they are not. */
static void claim_procedure(struct value procedure, const struct source *source)
{
    if (!is_evaluator_closure(procedure))
        return;
    push_parts(procedure, NULL);
    const struct claim *body =
        search->pending_count ? claim_find(search->pending[0].closure) : NULL;
    struct owner *owner = NULL;
    if (search->pending_count && may_claim(body, source->kind, 1))
        owner = body && body->kind == source->kind && body->depth == 1
                    ? body->owner
                    : find_owner(procedure, source);
    claim_pending(owner, source->kind, procedure.is_own_thread);
}

static void claim_method(struct value method)
{
    const struct source source = {.kind = CLAIM_BOUND, .method = method};
    claim_procedure(struct_field(method, METHOD_PROCEDURE), &source);
    claim_procedure(struct_field(method, METHOD_MAKE_PROCEDURE), &source);
}

static void claim_named(struct value procedure)
{
    claim_procedure(procedure, &(struct source){.kind = CLAIM_HELD});
}

/* Not a module, which leads to everything. */
static bool may_hold_procedures(struct value value)
{
    return value_is_pair(value) || value_is(value, scm_tc7_vector) ||
           value_is(value, scm_tc7_variable) || value_is(value, scm_tc7_hashtable) ||
           value_is(value, scm_tc7_smob) || (value_is_struct(value) && !value_is_module(value)) ||
           (value_is(value, scm_tc7_program) && !(value.tag & SCM_F_PROGRAM_IS_PRIMITIVE));
}

/* The nearest few objects, as of (define f (memoize (lambda ...))), a list of handlers or a macro.
 */
static void claim_held(struct value start, const struct source *source)
{
    size_t count = 1;
    search->held[0] = start.bits;
    for (size_t next = 0; next < count; next++) {
        struct value object = value_at(search->held[next], start.is_own_thread);
        claim_procedure(object, source);
        for (size_t i = 0; i < object.words && i < HELD_OBJECTS && count < HELD_OBJECTS; i++) {
            struct value part = value_field(object, i);
            /* Of an interpreted procedure only the environment is data. */
            if (is_evaluator_closure(object) ? value_is(part, scm_tc7_vector)
                                             : may_hold_procedures(part))
                search->held[count++] = part.bits;
        }
    }
}

static void claim_held_by_procedure(struct value start, const struct source *source)
{
    if (value_is(start, scm_tc7_program))
        claim_held(start, source);
}

static void claim_held_by_data(struct value start, const struct source *source)
{
    if (!value_is(start, scm_tc7_program))
        claim_held(start, source);
}

/* The data of a compiled file, or of the root module, hold no interpreted code of their own. */
static void add_bindings(struct value module)
{
    size_t first = search->binding_count;
    bool is_interpreted = struct_field(module, MODULE_FILENAME).bits == SCM_UNPACK(SCM_BOOL_F) &&
                          value_is_pair(struct_field(module, MODULE_USES));
    struct entries entries = table_entries(struct_field(module, MODULE_OBARRAY));
    for (struct value entry; table_next(&entries, &entry);) {
        struct value value = value_field(pair_rest(entry), 1);
        is_interpreted |= is_evaluator_closure(value);
        if (may_hold_procedures(value) && search->binding_count < MAX_BINDINGS)
            search->bindings[search->binding_count++] =
                (struct binding){entry.tag, value.bits, module.bits};
    }
    if (!is_interpreted)
        search->binding_count = first;
}

/* A module may have several names, and even be its own submodule. An ownerless claim on its table
 * says that this search has been there. */
static void add_modules(struct value module, size_t depth)
{
    struct value submodules = struct_field(module, MODULE_SUBMODULES);
    struct claim *visit = submodules.words ? claim_add(submodules.bits) : NULL;
    if (!visit || visit->search == search->number)
        return;
    visit->search = search->number;
    add_bindings(module);
    struct entries entries = table_entries(submodules);
    for (struct value entry; depth < MAX_MODULE_DEPTH && table_next(&entries, &entry);)
        add_modules(pair_rest(entry), depth + 1);
}

static void claim_bindings(enum claim_kind kind, bool is_own_thread,
                           void (*claim)(struct value, const struct source *))
{
    for (size_t i = 0; i < search->binding_count; i++) {
        const struct binding *binding = &search->bindings[i];
        claim(value_at(binding->value, is_own_thread),
              &(struct source){.kind = kind,
                               .symbol = value_at(binding->symbol, is_own_thread),
                               .module = value_at(binding->module, is_own_thread)});
    }
}

void search_owners(bool is_own_thread)
{
    struct value tree = module_tree(is_own_thread);
    search->number++;
    search->binding_count = search->pending_count = 0;
    add_modules(tree, 0);
    claim_bindings(CLAIM_BOUND, is_own_thread, claim_procedure);
    each_method(tree, claim_method);
    claim_bindings(CLAIM_HELD, is_own_thread, claim_held_by_procedure);
    claim_bindings(CLAIM_HELD, is_own_thread, claim_held_by_data);
    each_procedure_with_properties(is_own_thread, claim_named);
}

void search_growth(bool is_own_thread)
{
    search->number++;
    search->pending_count = 0;
    for (struct claim *box = claim_after(NULL); box; box = claim_after(box)) {
        if (!box->is_empty_box)
            continue;
        scm_t_bits part = value_word(value_at(box->address, is_own_thread), 1);
        const struct claim *known = claim_find(part);
        if (known && known->kind != CLAIM_ANONYMOUS)
            continue;
        box->is_empty_box = false;
        push(value_at(part, is_own_thread), box->depth);
        claim_pending(box->owner, box->kind, is_own_thread);
    }
}

void search_give_up_on(struct value closure)
{
    push(closure, 1);
    claim_pending(owner_anonymous(), CLAIM_ANONYMOUS, closure.is_own_thread);
}

#include "languages/nix/marking.h"

#include "languages/nix/handler/scopes.h"

/* The node whose children are being bound. */
struct visit {
    struct visit *outer;
    enum class_id type;
    uintptr_t node;
    scope_id scope; /* in which they are written */
};

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    struct visit *visit;
    bool is_revisiting;
    void (*meet)(uintptr_t child);
} current;

bool marking_is_at_root(void)
{
    return !current.visit;
}

bool marking_is_revisiting(void)
{
    return current.is_revisiting;
}

/* Also when an undefined variable throws. */
static void leave(struct visit *visit)
{
    current.visit = visit->outer;
}

/* False when the node is only a part of the scope around it. */
static bool begins_scope(const struct visit *parent, struct scope *scope)
{
    uintptr_t node = scope->node;
    switch (parent->type) {
    case CLASS_LAMBDA:
        if (node == word_at(parent->node + nix.layout.lambda_body)) {
            scope->kind = SCOPE_BODY;
            scope->source = parent->node;
        }
        return true;
    case CLASS_CALL:
        return node != word_at(parent->node + FIRST_FIELD);
    case CLASS_LET:
        return node != word_at(parent->node + LET_BODY);
    case CLASS_WITH:
        return node == word_at(parent->node + nix.layout.with_attrs);
    default:
        return parent->type == CLASS_ATTRS || parent->type == CLASS_LIST;
    }
}

static scope_id keep(struct scope scope)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    scope_id id = current.is_revisiting ? scope_of(scope.node) : 0;
    if (id && scope_at(id)->outer == scope.outer && scope_at(id)->kind == scope.kind)
        return id;
    id = scope_add(scope);
    if (!id && !atomic_flag_test_and_set(&has_warned))
        rtprof_warn("There was no room for all of Nix's expressions; the later ones count for "
                    "their callers.");
    return id;
}

/* Making a closure takes no time, and an argument such as `a.b` only passes on another thunk. */
static bool is_slight(const struct visit *parent, enum class_id type)
{
    return type == CLASS_LAMBDA ||
           (type == CLASS_SELECT && (parent->type == CLASS_CALL || parent->type == CLASS_LIST));
}

/* The default of an argument is written in its function, but outside the body. No frame runs this
 * scope, so it goes by an address at which there is no node. */
static scope_id scope_of_defaults(const struct visit *lambda)
{
    uintptr_t key = lambda->node + FIRST_FIELD;
    scope_id id = scope_of(key);
    if (id && scope_at(id)->outer == lambda->scope)
        return id;
    return keep((struct scope){
        .node = key, .kind = SCOPE_BODY, .source = lambda->node, .outer = lambda->scope});
}

/* Returns the scope of the node's children. */
static scope_id mark(const struct node_class *type, uintptr_t node, uintptr_t state)
{
    const struct visit *parent = current.visit;
    struct scope scope = {.node = node, .kind = SCOPE_FILE, .source = state};
    if (parent) {
        scope = (struct scope){.node = node, .kind = SCOPE_THUNK, .outer = parent->scope};
        if (!parent->scope || is_slight(parent, type->id) || !begins_scope(parent, &scope))
            return parent->scope;
        if (parent->type == CLASS_LAMBDA && scope.kind == SCOPE_THUNK)
            scope.outer = scope_of_defaults(parent);
        if (!scope.outer)
            return 0;
    }
    scope_id id = keep(scope);
    if (id)
        __atomic_store_n((const uintptr_t **)node, type->marked.slots, __ATOMIC_RELEASE);
    return id;
}

static void name_bindings(uintptr_t binding)
{
    for (; binding; binding = word_at(binding + offsetof(struct cxx_tree, right))) {
        struct scope *scope = scope_at(scope_of(word_at(binding + BINDING_VALUE)));
        if (scope && scope->kind == SCOPE_THUNK)
            scope->source = binding;
        name_bindings(word_at(binding + offsetof(struct cxx_tree, left)));
    }
}

/* Binding a `with` again would make it forget those around it. The other classes write what they
 * wrote before. */
static void bind_again(struct node_class *type, uintptr_t node, uintptr_t first, uintptr_t second)
{
    uintptr_t *fields = (uintptr_t *)(node + FIRST_FIELD), saved[5];
    if (type->id == CLASS_WITH)
        memcpy(saved, fields, sizeof saved);
    type->bind(node, first, second);
    if (type->id == CLASS_WITH)
        memcpy(fields, saved, sizeof saved);
}

static void visit_node(struct node_class *type, uintptr_t node, uintptr_t first, uintptr_t second)
{
    struct visit visit
        __attribute__((cleanup(leave))) = {current.visit, type->id, node, mark(type, node, first)};
    current.visit = &visit;
    if (current.is_revisiting)
        bind_again(type, node, first, second);
    else
        type->bind(node, first, second);
    /* Only now, since binding may move the map. */
    if (type->id == CLASS_LET || type->id == CLASS_ATTRS) {
        uintptr_t attrs = type->id == CLASS_LET ? word_at(node + FIRST_FIELD) : node;
        name_bindings(word_at(attrs + nix.layout.attrs_map + offsetof(struct cxx_tree, parent)));
    }
}

void marking_bind(struct node_class *type, uintptr_t node, uintptr_t first, uintptr_t second)
{
    if (current.meet)
        current.meet(node);
    else if (type->id < CLASS_VAR)
        visit_node(type, node, first, second);
    else if (!current.is_revisiting)
        type->bind(node, first, second);
}

static void revisit_with(__typeof__(visit_node) visit, uintptr_t node, uintptr_t state)
{
    /* An empty StaticEnv, or in later releases a null pointer to one. */
    static const uintptr_t nothing[8];
    current.is_revisiting = true;
    visit(class_of_vtable(word_at(node)), node, nix.layout.has_indices ? state : (uintptr_t)nothing,
          (uintptr_t)nothing);
    current.is_revisiting = false;
}

void marking_revisit(uintptr_t root, uintptr_t state)
{
    revisit_with(visit_node, root, state);
}

void marking_each_child(uintptr_t node, uintptr_t state, void (*meet)(uintptr_t child))
{
    current.meet = meet;
    revisit_with(bind_again, node, state);
    current.meet = NULL;
}

void marking_undo(void)
{
    /* Nodes in a pool go with their evaluator. */
    struct reader reader = {.is_on_other_thread = nix.layout.has_pools};
    for (scope_id id = scope_count(); id; id--) {
        const struct scope *scope = scope_at(id);
        uintptr_t vtable = scope ? peek_word(&reader, scope->node) : 0;
        const struct node_class *type = class_of_vtable(vtable);
        if (type && vtable == (uintptr_t)type->marked.slots)
            __atomic_store_n((uintptr_t **)scope->node, type->vtable, __ATOMIC_RELEASE);
    }
}

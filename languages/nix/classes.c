#include "languages/nix/classes.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/common.h"

static const char *const class_names[CLASS_COUNT] = {[CLASS_LAMBDA] = "ExprLambda",
                                                     [CLASS_CALL] = "ExprCall",
                                                     [CLASS_LET] = "ExprLet",
                                                     [CLASS_ATTRS] = "ExprAttrs",
                                                     [CLASS_LIST] = "ExprList",
                                                     [CLASS_WITH] = "ExprWith",
                                                     [CLASS_IF] = "ExprIf",
                                                     [CLASS_NOT] = "ExprOpNot",
                                                     [CLASS_HAS_ATTR] = "ExprOpHasAttr",
                                                     [CLASS_SELECT] = "ExprSelect",
                                                     [CLASS_ASSERT] = "ExprAssert",
                                                     [CLASS_EQUAL] = "ExprOpEq",
                                                     [CLASS_UNEQUAL] = "ExprOpNEq",
                                                     [CLASS_AND] = "ExprOpAnd",
                                                     [CLASS_OR] = "ExprOpOr",
                                                     [CLASS_IMPLIES] = "ExprOpImpl",
                                                     [CLASS_UPDATE] = "ExprOpUpdate",
                                                     [CLASS_JOIN_LISTS] = "ExprOpConcatLists",
                                                     [CLASS_JOIN_STRINGS] = "ExprConcatStrings",
                                                     [CLASS_VAR] = "ExprVar",
                                                     [CLASS_INHERIT_FROM] = "ExprInheritFrom",
                                                     [CLASS_INT] = "ExprInt",
                                                     [CLASS_FLOAT] = "ExprFloat",
                                                     [CLASS_STRING] = "ExprString",
                                                     [CLASS_PATH] = "ExprPath",
                                                     [CLASS_POS] = "ExprPos"};

enum {
    LONGEST_TYPE_NAME = 32
};

/* The pages that the loader made read-only after it had filled in the vtables. */
static struct range protected_pages;

/* The segment with this kind and these flags that holds `address`, or any if that is 0. */
static struct range segment_of(const struct dl_phdr_info *module, unsigned kind, unsigned flags,
                               uintptr_t address)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + header->p_vaddr;
        struct range range = {start, start + header->p_memsz};
        if (header->p_type == kind && (header->p_flags & flags) == flags &&
            (!address || range_holds(range, address)))
            return range;
    }
    return (struct range){0};
}

static void note_vtable(const struct dl_phdr_info *module, uintptr_t *vtable)
{
    static const char prefix[] = "N3nix";
    const char *name = ((const char *const *)vtable[-1])[1];
    struct range texts = segment_of(module, PT_LOAD, PF_R, (uintptr_t)name);
    if (!name || (uintptr_t)name + LONGEST_TYPE_NAME > texts.end ||
        strncmp(name, prefix, strlen(prefix)) != 0)
        return;
    const char *bare = name + strlen(prefix) + strspn(name + strlen(prefix), "0123456789");
    for (size_t id = 0; id < CLASS_COUNT; id++) {
        size_t length = strlen(class_names[id]);
        if (strncmp(bare, class_names[id], length) == 0 && strcmp(bare + length, "E") == 0)
            nix.classes[id].vtable = vtable;
    }
}

/* A vtable follows a zero and a pointer to its type information. */
static int search_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (*module->dlpi_name && !strstr(module->dlpi_name, "nixexpr"))
        return false;
    struct range data = segment_of(module, PT_GNU_RELRO, 0, 0);
    struct range types = {data.start, data.end - 2 * sizeof(uintptr_t)};
    uintptr_t *words = (uintptr_t *)data.start;
    for (size_t i = 2; i + MOST_SLOTS < (data.end - data.start) / sizeof *words; i++)
        if (!words[i - 2] && range_holds(types, words[i - 1]) && words[i - 1] % sizeof *words == 0)
            note_vtable(module, &words[i]);
    const uintptr_t *lambda = nix.classes[CLASS_LAMBDA].vtable;
    if (!lambda)
        return false;
    uintptr_t page = (uintptr_t)getpagesize();
    protected_pages = (struct range){data.start / page * page, data.end / page * page};
    nix.code = segment_of(module, PT_LOAD, PF_X, lambda[SLOT_EVAL]);
    return true;
}

bool classes_find(void)
{
    if (!dl_iterate_phdr(search_module, NULL))
        return false;
    for (struct node_class *type = nix.classes; type < nix.classes + CLASS_COUNT; type++) {
        if (!type->vtable)
            continue;
        type->id = (enum class_id)(type - nix.classes);
        memcpy(&type->marked, type->vtable - 2, sizeof type->marked);
        type->bind = (__typeof__(type->bind))type->vtable[SLOT_BIND];
        type->eval = (__typeof__(type->eval))type->vtable[SLOT_EVAL];
        trampoline_targets[type->id] = type->vtable[SLOT_EVAL];
        class_enter(type);
    }
    return true;
}

/* Each class has its own show, bindVars and eval, and of these only a variable its maybeThunk. */
const char *classes_check(void)
{
    static char problem[64];
    for (size_t id = 0; id <= CLASS_VAR; id++) {
        snprintf(problem, sizeof problem, "it has no class %s", class_names[id]);
        if (!nix.classes[id].vtable)
            return problem;
    }
    const uintptr_t *lambda = nix.classes[CLASS_LAMBDA].vtable;
    const uintptr_t *call = nix.classes[CLASS_CALL].vtable;
    const uintptr_t *variable = nix.classes[CLASS_VAR].vtable;
    bool ok = lambda[SLOT_MAYBE_THUNK] == call[SLOT_MAYBE_THUNK] &&
              lambda[SLOT_MAYBE_THUNK] != variable[SLOT_MAYBE_THUNK];
    for (enum slot slot = SLOT_SHOW; slot <= SLOT_EVAL; slot++)
        ok = ok && range_holds(nix.code, lambda[slot]) && lambda[slot] != call[slot];
    return ok ? NULL : "its expressions have other virtual functions";
}

bool class_set_slot(const struct node_class *type, enum slot slot, uintptr_t function)
{
    uintptr_t *place = &type->vtable[slot];
    size_t page_bytes = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)place / page_bytes * page_bytes);
    bool is_protected = range_holds(protected_pages, (uintptr_t)place);
    if (*place == function)
        return true;
    if (is_protected && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(place, function, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, page_bytes, PROT_READ);
    return true;
}

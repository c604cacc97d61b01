#include "gcprof/binding/hooking.h"

#include <stdio.h>

#include "runtime/handler/send.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/patching/entries.h"

static bool is_hooked[COLLECTOR_FUNCTIONS];

/* Other threads may have to wait while entries are patched, so that is done in batches. */
static struct entry_hook entries[COLLECTOR_FUNCTIONS];
static const char *symbols[COLLECTOR_FUNCTIONS];
static size_t entry_count;

static void explain(enum entry_outcome outcome, const char *symbol)
{
    /* The other reasons hold for every function, and need saying once. */
    const char *subject = outcome == ENTRY_IS_UNMOVABLE ? symbol : "The collector";
    char text[400];
    snprintf(text, sizeof text, "%s could not be patched, so bytes or roots are missing: %s%s.",
             subject, entry_obstacle(outcome),
             outcome == ENTRY_IS_UNMOVABLE || outcome == ENTRY_IS_PROTECTED
                 ? ", or use a shared libgc that gcc built without -Bsymbolic"
                 : "");
    agent_warn(text);
}

/* A module that has a slot for its own function makes all its calls through that. */
static bool needs_entry(const struct collector_hook *hook)
{
    return !(collector.is_library && hook->callers == CALLS_BY_HOST) &&
           !got_module_imports(collector_anchor(), hook->hook.symbol);
}

void collector_hook(const struct collector_hook *hooks, size_t count)
{
    for (const struct collector_hook *hook = hooks; hook < hooks + count; hook++) {
        void *entry = collector.symbols[hook->function].address;
        if (!entry || is_hooked[hook->function])
            continue;
        is_hooked[hook->function] = true;
        /* A slot for a name that is not exported leads to some other collector. */
        if (dynamic_find_beside(collector_anchor(), hook->hook.symbol))
            got_add_hooks(&hook->hook, 1);
        if (!needs_entry(hook))
            continue;
        symbols[entry_count] = hook->hook.symbol;
        entries[entry_count++] = (struct entry_hook){.entry = (uintptr_t)entry,
                                                     .replacement = hook->hook.replacement,
                                                     .original = hook->original};
    }
}

void collector_patch_entries(void)
{
    if (entry_count)
        entries_patch(entries, entry_count);
    for (size_t i = 0; i < entry_count; i++)
        if (entries[i].outcome != ENTRY_PATCHED)
            explain(entries[i].outcome, symbols[i]);
    entry_count = 0;
}

static void start(struct recording *recording)
{
    (void)recording;
    collector_patch_entries();
}

const struct probe collector_entry_probe = {.modules_changed = collector_patch_entries,
                                            .start = start};

void collector_forget_hooks(void)
{
    memset(is_hooked, 0, sizeof is_hooked);
}

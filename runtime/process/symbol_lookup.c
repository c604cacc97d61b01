#include "runtime/process/symbol_lookup.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/handler/definitions.h"
#include "runtime/handler/modules.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/lock.h"
#include "runtime/process/own_descriptors.h"

/* Enough for a large table from a slow disk, while other processes ask too. */
enum {
    PATIENCE_MS = 5000
};

struct question {
    struct request request;
    struct reply reply;
    const char *recorder;
    bool is_answered;
};

static void put_question(void *argument)
{
    struct question *question = argument;
    question->is_answered = channel_send(question->recorder, &question->request, NULL, 0,
                                         &question->reply, PATIENCE_MS);
}

/* Not recording_enter: plugins ask before the recording takes samples. */
static bool send_definitions(struct recording *recording)
{
    recording->writers++;
    bool is_sent =
        recording->serial && !recording->ring.header->wants_no_more && definitions_send(recording);
    recording_leave(recording);
    return is_sent;
}

static bool ask(struct recording *recording, struct question *question)
{
    struct code_module module;
    int saved = errno;
    question->recorder = recording->recorder;
    question->is_answered = false;
    if (!agent_is_retired() && module_map_find(question->request.values[0], &module) &&
        send_definitions(recording))
        own_descriptors_call(put_question, question);
    errno = saved;
    return question->is_answered;
}

static bool ask_any(struct question *question)
{
    EACH_RECORDING(recording)
        if (ask(recording, question))
            return true;
    return false;
}

static struct symbol_extent answer_at(const struct question *question, size_t index)
{
    struct symbol_extent extent;
    memcpy(&extent, question->reply.text + index * sizeof extent, sizeof extent);
    return extent;
}

void symbol_lookup_exported(uintptr_t address, struct rtprof_symbol *symbols, size_t count)
{
    struct dynamic_module module;
    bool has_table = dynamic_read_symbols(address, &module);
    for (struct rtprof_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        const ElfW(Sym) *entry =
            has_table && symbol->name ? dynamic_find_entry(&module, symbol->name) : NULL;
        bool has_address = entry && ELF64_ST_TYPE(entry->st_info) != STT_TLS;
        symbol->address = has_address ? (void *)(module.bias + entry->st_value) : NULL;
        symbol->size = has_address ? entry->st_size : 0;
    }
}

/* Asks for as many from `*next` on as fit in one request, and moves past them. */
static bool look_up_some(uintptr_t address, struct rtprof_symbol **next,
                         const struct rtprof_symbol *end)
{
    struct question question = {.request = {.type = REQUEST_SYMBOLS, .values = {address}}};
    struct rtprof_symbol *asked[MAX_SYMBOLS_ASKED];
    size_t count = 0;
    for (size_t used = 0; *next < end && count < MAX_SYMBOLS_ASKED; ++*next) {
        size_t size = (*next)->name ? strlen((*next)->name) + 1 : SIZE_MAX;
        if ((*next)->address || size > CHANNEL_TEXT_SIZE)
            continue;
        if (used + size > CHANNEL_TEXT_SIZE)
            break;
        memcpy(question.request.text + used, (*next)->name, size);
        used += size;
        asked[count++] = *next;
    }
    question.request.values[1] = count;
    if (count && !ask_any(&question))
        return false;
    for (size_t i = 0; i < count; i++) {
        asked[i]->address = (void *)answer_at(&question, i).start;
        asked[i]->size = answer_at(&question, i).size;
    }
    return true;
}

bool symbol_lookup_rest(uintptr_t address, struct rtprof_symbol *symbols, size_t count)
{
    for (struct rtprof_symbol *next = symbols; next < symbols + count;)
        if (!look_up_some(address, &next, symbols + count))
            return false;
    return true;
}

/* Every recorder is asked, since each takes note of the answer. */
struct symbol_extent symbol_lookup_collector(uintptr_t address)
{
    struct question question = {.request = {.type = REQUEST_COLLECTOR_CODE, .values = {address}}};
    struct symbol_extent code = {0};
    EACH_RECORDING(recording)
        if (ask(recording, &question))
            code = answer_at(&question, 0);
    return code;
}

size_t rtprof_find_symbols(const void *module, struct rtprof_symbol *symbols, size_t count)
{
    uintptr_t address = module ? (uintptr_t)module : getauxval(AT_ENTRY);
    size_t found = 0;
    symbol_lookup_exported(address, symbols, count);
    symbol_lookup_rest(address, symbols, count);
    for (size_t i = 0; i < count; i++)
        found += symbols[i].address != NULL;
    return found;
}

#include "recorder/features/symbol_lookup.h"

#include "base/common.h"
#include "protocol/symbol_lookup.h"
#include "recorder/image/mappings.h"
#include "recorder/image/messages.h"
#include "symbols/by_name.h"

static void answer_with(struct reply *reply, size_t index, const struct mapping *mapping,
                        struct named_symbol found)
{
    struct symbol_extent extent = {found.start ? found.start + mapping->bias : 0, found.size};
    memcpy(reply->text + index * sizeof extent, &extent, sizeof extent);
}

static void find_symbols(const struct mapping *mapping, const struct request *request,
                         struct reply *reply)
{
    struct named_symbol wanted[MAX_SYMBOLS_ASKED];
    size_t count = 0;
    for (size_t at = 0;
         count < min_u64(request->values[1], MAX_SYMBOLS_ASKED) && at < sizeof request->text;
         at += strlen(request->text + at) + 1)
        wanted[count++] = (struct named_symbol){.name = request->text + at};
    symbols_find_named(mapping->file->symbols, wanted, count);
    for (size_t i = 0; i < count; i++)
        answer_with(reply, i, mapping, wanted[i]);
}

/* Its frames and variables are then known for the collector's, even those without a name. */
static void find_collector(const struct mapping *mapping, uint64_t address, struct reply *reply)
{
    struct object_file *file = mapping->file;
    if (!file->collector.code.size)
        file->collector = static_collector_find(file->symbols, address - mapping->bias);
    struct stretch code = file->collector.code;
    answer_with(reply, 0, mapping, (struct named_symbol){.start = code.start, .size = code.size});
}

// NOLINTBEGIN(readability-non-const-parameter): the signature of every extension
static bool on_request(struct recorder *recorder, struct image *image,
                       const struct request *request, int *fds, int *connection)
{
    (void)recorder, (void)fds;
    if (request->type != REQUEST_SYMBOLS && request->type != REQUEST_COLLECTOR_CODE)
        return false;
    if (image)
        image_drain(image, false);
    const struct mapping *mapping = image ? image_mapping_at(image, request->values[0]) : NULL;
    if (!mapping)
        return true;
    struct reply reply = {""};
    if (request->type == REQUEST_SYMBOLS)
        find_symbols(mapping, request, &reply);
    else
        find_collector(mapping, request->values[0], &reply);
    send(*connection, &reply, sizeof reply, MSG_NOSIGNAL);
    return true;
}
// NOLINTEND(readability-non-const-parameter)

const struct recorder_extension symbol_recorder = {.on_request = on_request};

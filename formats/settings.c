#include "formats/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIELD(name) #name, offsetof(struct settings, name)

const struct setting_field setting_fields[] = {
    {FIELD(hz)},
    {FIELD(slows_down)},
    {FIELD(alloc_interval)},
    {FIELD(max_depth)},
    {FIELD(max_samples)},
    {FIELD(duration_ns)},
    {FIELD(ring_bytes)},
    {FIELD(seed)},
    {FIELD(unwinder)},
    {FIELD(some_threads)},
    {FIELD(wall)},
    {FIELD(heap)},
    {FIELD(collect_at_exit)},
    {FIELD(calls)},
    {FIELD(keep_arguments)},
    {FIELD(attached)},
    {FIELD(malloc)},
    {NULL, 0},
};

struct settings settings_default(void)
{
    return (struct settings){.hz = DEFAULT_HZ,
                             .slows_down = true,
                             .alloc_interval = DEFAULT_ALLOC_INTERVAL,
                             .max_depth = DEFAULT_MAX_DEPTH,
                             .ring_bytes = RING_DEFAULT_BYTES};
}

void settings_format(const struct settings *settings, char text[SETTINGS_TEXT_SIZE])
{
    int used = 0;
    for (const struct setting_field *field = setting_fields; field->name; field++)
        used += snprintf(text + used, (size_t)(SETTINGS_TEXT_SIZE - used), "%s=%" PRIu64 ",",
                         field->name, *setting_at(settings, field));
}

static bool in_range(const struct settings *settings)
{
    uint64_t ring = settings->ring_bytes;
    return settings->hz <= MAX_HZ && settings->max_depth >= 1 && settings->max_depth <= MAX_DEPTH &&
           ring >= RING_MIN_BYTES && ring <= RING_MAX_BYTES && (ring & (ring - 1)) == 0;
}

bool settings_parse(const char *text, struct settings *settings)
{
    for (const struct setting_field *field = setting_fields; field->name; field++) {
        size_t length = strlen(field->name);
        if (strncmp(text, field->name, length) != 0 || text[length] != '=')
            return false;
        char *end;
        *setting_at(settings, field) = strtoull(text + length + 1, &end, 10);
        if (*end != ',')
            return false;
        text = end + 1;
    }
    return in_range(settings);
}

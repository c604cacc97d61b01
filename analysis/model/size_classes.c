#include "analysis/model/size_classes.h"

#include <stdio.h>

enum {
    GRANULE_BYTES = 16,
    SMALL_CLASSES = 128,
    STEPS_PER_UNIT = 9,
    LARGE_CLASSES = 4 * STEPS_PER_UNIT - 1,
};

static const unsigned steps[STEPS_PER_UNIT + 1] = {1, 2, 5, 10, 20, 50, 100, 200, 500, 1000};

uint32_t size_class_of(uint64_t size_bytes)
{
    if (size_bytes <= (uint64_t)SMALL_CLASSES * GRANULE_BYTES)
        return size_bytes ? (uint32_t)(size_bytes + GRANULE_BYTES - 1) / GRANULE_BYTES : 1;
    uint32_t step = 1;
    for (uint64_t unit = 1000;
         step < LARGE_CLASSES && size_bytes >= unit * steps[step % STEPS_PER_UNIT + 1];)
        unit *= ++step % STEPS_PER_UNIT ? 1 : 1000;
    return SMALL_CLASSES + step;
}

struct short_text size_class_name(uint32_t size_class)
{
    struct short_text name;
    uint32_t step = size_class - SMALL_CLASSES;
    if (size_class <= SMALL_CLASSES)
        snprintf(name.text, sizeof name.text, "%u B", size_class * GRANULE_BYTES);
    else
        snprintf(name.text, sizeof name.text, "%u-%u %cB", steps[step % STEPS_PER_UNIT],
                 steps[step % STEPS_PER_UNIT + 1], "kMGT"[step / STEPS_PER_UNIT]);
    return name;
}

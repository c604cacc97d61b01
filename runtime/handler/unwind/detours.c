#include "runtime/handler/unwind/detours.h"

#include <stdatomic.h>

static const struct detour *detours[MAX_DETOURS];
static _Atomic size_t detour_count;

void detours_add(const struct detour *detour)
{
    detours[detour_count] = detour;
    detour_count++;
}

uintptr_t detours_origin(uintptr_t pc)
{
    for (size_t i = 0, count = detour_count; i < count; i++) {
        const struct detour *detour = detours[i];
        if (pc - (uintptr_t)detour->code >= sizeof detour->code)
            continue;
        for (size_t mark = detour->mark_count; mark > 0; mark--)
            if (detour->marks[mark - 1].copy == pc)
                return detour->marks[mark - 1].origin;
    }
    return pc;
}

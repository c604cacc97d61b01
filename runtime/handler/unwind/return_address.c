#include "runtime/handler/unwind/return_address.h"

#include <dlfcn.h>

#include "arch/arch.h"
#include "arch/code.h"
#include "runtime/handler/memory.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/unwind/decoder.h"

bool unwind_is_return_address(uintptr_t word)
{
    struct dl_find_object object;
    struct code_module module;
    if (_dl_find_object((void *)word, &object) != 0 || !module_map_find(word, &module) ||
        word < module.code_start + LONGEST_CALL_LENGTH || word >= module.code_end)
        return false;
    /* A stale word may point into a module that another thread is unloading. */
    if (!memory_is_readable(word - LONGEST_CALL_LENGTH) || !memory_is_readable(word))
        return false;
    return follows_call((const uint8_t *)word);
}

/* libc has tables for all that it calls directly, so such an address is left over from an earlier
 * call. Its frames would lead to the root all the same. */
static bool is_direct_call_in_libc(uintptr_t return_address)
{
    struct code_module module;
    return module_map_find(return_address, &module) &&
           libunwind.fiber_return - module.start < module.end - module.start &&
           direct_call_target((const uint8_t *)return_address - DIRECT_CALL_LENGTH, return_address);
}

enum reach unwind_call_reaches(uintptr_t return_address, uintptr_t pc)
{
    struct fixed_call call = fixed_call_before((const uint8_t *)return_address, return_address);
    /* The slot may be a variable that has changed since, so it can only confirm. */
    if (call.is_through_slot && call.target % sizeof pc == 0 && memory_is_readable(call.target) &&
        paths_reach(*(const uintptr_t *)call.target, pc) == REACH_SURELY)
        return REACH_SURELY;
    if (!call.length || call.is_through_slot)
        return REACH_MAYBE;
    return is_direct_call_in_libc(return_address) ? REACH_NEVER : paths_reach(call.target, pc);
}

#include "runtime/handler/unwind/return_address.h"

#include <dlfcn.h>

#include "arch/arch.h"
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
bool unwind_is_stale_call_in_libc(uintptr_t return_address)
{
    struct code_module module;
    return module_map_find(return_address, &module) &&
           libunwind.fiber_return - module.start < module.end - module.start &&
           direct_call_target((const uint8_t *)return_address - DIRECT_CALL_LENGTH, return_address);
}

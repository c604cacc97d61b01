/* Tells return addresses from other words of a stack, for code without unwind tables. */
#include <dlfcn.h>

#include "arch/x86_64/call.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/unwind/unwind.h"

/* The length of `call *operand`, from the ModRM byte and the one after it. */
static int indirect_call_length(const uint8_t *modrm)
{
    int mode = *modrm >> 6;
    int base = *modrm & 7;
    if (mode == 3)
        return 2;
    int has_index = base == 4;
    bool is_absolute = mode == 0 && (has_index ? (modrm[1] & 7) == 5 : base == 5);
    return 2 + has_index + (mode == 2 || is_absolute ? 4 : mode);
}

bool unwind_is_return_address(uintptr_t word)
{
    enum {
        LONGEST_CALL = 7,
        INDIRECT_GROUP = 0xff
    };
    struct dl_find_object object;
    struct code_module module;
    if (_dl_find_object((void *)word, &object) != 0 || !module_map_find(word, &module) ||
        word < module.code_start + LONGEST_CALL || word >= module.code_end)
        return false;
    /* A stale word may point into a module that another thread is unloading. */
    if (!memory_is_readable(word - LONGEST_CALL) || !memory_is_readable(word))
        return false;
    const uint8_t *code = (const uint8_t *)word;
    for (int length = 2; length <= LONGEST_CALL; length++)
        if (code[-length] == INDIRECT_GROUP && (code[1 - length] >> 3 & 7) == 2 &&
            indirect_call_length(code + 1 - length) == length)
            return true;
    return code[-DIRECT_CALL_LENGTH] == DIRECT_CALL_OPCODE;
}

/* libc has tables for all that it calls directly, so such an address is left over from an earlier
 * call. Its frames would lead to the root all the same. */
bool unwind_is_stale_call_in_libc(uintptr_t return_address)
{
    struct code_module module;
    return module_map_find(return_address, &module) &&
           libunwind.fiber_return - module.start < module.end - module.start &&
           ((const uint8_t *)return_address)[-DIRECT_CALL_LENGTH] == DIRECT_CALL_OPCODE;
}

/* Patches and reads code that the assembler wrote, and runs what was patched. */
#include <sys/mman.h>
#include <unistd.h>

#include "arch/allocations.h"
#include "arch/arch.h"
#include "arch/guile_jit.h"
#include "tests/unit/unit.h"

typedef long function(long);
function plain, padded, signing, branching, by_page, jumping, looping;
extern const uint8_t constructor[], allocated[], jit_code[], code_end[];

// clang-format off
__asm__(".text\n"
        ".globl plain, padded, signing, branching, by_page, jumping, looping\n"
        ".globl constructor, allocated, jit_code, code_end\n"
        "plain:       add x0, x0, 7; ret\n"
        "padded:      hint 34; add x0, x0, 8; ret\n"
        "signing:     hint 25; add x0, x0, 9; hint 29; ret\n"
        "branching:   cbz x0, 1f; mov x0, 10; ret; 1: mov x0, 11; ret\n"
        "by_page:     adrp x1, plain; add x0, x0, x1; ret\n"
        "jumping:     b plain; nop\n"
        "looping:     subs x0, x0, 1; b.gt looping; ret\n"
        "constructor: stp x29, x30, [sp, -32]!; mov w0, 40; bl plain\n"
        "allocated:   str x0, [sp, 16]; bl plain; ldr x19, [sp, 16]; orr w8, wzr, 0x3c\n"
        "             str w8, [x19]; mov x0, x19; ldp x29, x30, [sp], 32; ret\n"
        "jit_code:    movn x20, 0x9577; movk x20, 0x420, lsl 16; movk x20, 0, lsl 48\n"
        "             str x20, [x1, 8]; nop\n"
        "code_end:\n");
// clang-format on

static struct detour *detour;

static long hook(long value)
{
    return 1000 + ((function *)detour->original)(value);
}

static void make_writable(const void *start, size_t size)
{
    uintptr_t offset = (uintptr_t)start % (uintptr_t)getpagesize();
    assert_int_equal(
        mprotect((char *)start - offset, offset + size, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
}

static bool build(function *patched)
{
    static struct detour nearby;
    detour = &nearby;
    make_writable(detour, sizeof *detour);
    make_writable(plain, (uintptr_t)code_end - (uintptr_t)plain);
    return detour_build(detour, (uintptr_t)patched, (uintptr_t)code_end, hook);
}

static void a_patched_function_calls_the_hook_and_still_works(void **state)
{
    function *const functions[] = {plain, padded, signing, branching, by_page, jumping};
    (void)state;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        long for_zero = functions[i](0), for_five = functions[i](5);
        assert_true(build(functions[i]));
        patch_open(detour->site, detour->patched);
        assert_int_equal(functions[i](0), 1000 + for_zero);
        assert_int_equal(functions[i](5), 1000 + for_five);
        patch_open(detour->site, detour->unpatched);
        assert_int_equal(functions[i](5), for_five);
    }
}

static void the_head_of_a_loop_is_not_patched(void **state)
{
    (void)state;
    assert_false(build(looping));
}

static void a_tag_is_followed_through_a_spill(void **state)
{
    const struct program_text text = {.code_start = (uintptr_t)constructor,
                                      .code_end = (uintptr_t)code_end,
                                      .constants_start = (uintptr_t)jit_code,
                                      .constants_end = (uintptr_t)code_end};
    uintptr_t at = text.code_start, allocator = (uintptr_t)plain;
    struct tagged_allocation found;
    (void)state;
    assert_int_equal(allocations_next_call(&text, &at, &allocator, 1), 0);
    assert_int_equal(at, (uintptr_t)allocated);
    assert_true(allocations_follow(&text, at, &found));
    assert_int_equal(found.tag, 0x3c);
    assert_int_equal(found.size_bytes, 40);
    assert_true(found.is_returned);
}

static void a_constant_of_the_jit_is_read_only_from_its_start(void **state)
{
    (void)state;
    assert_int_equal(jit_store_at(jit_code).constant, 0xffff04206a88);
    assert_true(jit_store_at(jit_code).is_return_address);
    assert_int_equal(jit_store_at(jit_code + INSTRUCTION_BYTES).constant, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_patched_function_calls_the_hook_and_still_works),
        cmocka_unit_test(the_head_of_a_loop_is_not_patched),
        cmocka_unit_test(a_tag_is_followed_through_a_spill),
        cmocka_unit_test(a_constant_of_the_jit_is_read_only_from_its_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Patches functions that begin in every awkward way, and compares them with themselves. */
#include <string.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "tests/unit/unit.h"

typedef long function(long argument);

#define FUNCTION(name, body)                                                                       \
    function name;                                                                                 \
    __asm__(".text\n.balign 16\n" #name ": " body "\n.fill 48, 1, 0xcc\n")

__attribute__((used)) long variable = 40;

FUNCTION(short_branch, "test %rdi, %rdi; je 1f; lea 7(%rdi), %rax; ret; 1: mov $-1, %rax; ret");
FUNCTION(long_branch,
         "test %edi, %edi; {disp32} jne 1f; mov $5, %eax; ret; 1: mov %rdi, %rax; ret");
FUNCTION(relative_load, "mov variable(%rip), %rax; add %rdi, %rax; ret");
FUNCTION(relative_and_immediate, "imul $3, variable(%rip), %rax; add %rdi, %rax; ret");
FUNCTION(pushes_first, "endbr64; push %rbp; push %rbx; mov %rdi, %rbx; lea 1(%rbx), %rax;"
                       "pop %rbx; pop %rbp; ret");
FUNCTION(calls_first, "push %rax; call relative_load; inc %rax; pop %rcx; ret");
FUNCTION(wrapper, "neg %rdi; jmp relative_load");
FUNCTION(too_short, "mov %rdi, %rax; ret");
FUNCTION(loops_to_its_start, "xor %eax, %eax; 1: inc %rax; dec %rdi; jg 1b; ret");
FUNCTION(has_breakpoint, "int3; mov %rdi, %rax; add $1, %rax; ret");
FUNCTION(calls_by_register, "push %rax; call *%rdi; pop %rcx; add $1, %rax; ret");

static struct detour *detour;

static long hook(long argument)
{
    return 1000 + ((function *)detour->original)(argument);
}

static bool build(function *patched)
{
    uintptr_t entry = (uintptr_t)patched, page = entry - entry % PAGE_BYTES;
    const int everything = PROT_READ | PROT_WRITE | PROT_EXEC;
    if (!detour)
        detour = mmap((void *)(page + DETOUR_REACH_BYTES / 2), sizeof *detour, everything,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    assert_ptr_not_equal(detour, MAP_FAILED);
    assert_int_equal(mprotect((void *)page, entry + 32 - page, everything), 0);
    return detour_build(detour, entry, entry + 64, hook);
}

static void set_site(const uint8_t *bytes)
{
    patch_close(detour->site);
    patch_open(detour->site, bytes);
}

static void patched_functions_work_as_before(void **state)
{
    (void)state;
    function *const functions[] = {short_branch, long_branch, relative_load, relative_and_immediate,
                                   pushes_first, calls_first, wrapper};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        for (long argument = 0; argument < 2; argument++) {
            long expected = functions[i](argument);
            assert_true(build(functions[i]));
            set_site(detour->patched);
            assert_int_equal(functions[i](argument), expected + 1000);
            set_site(detour->unpatched);
            assert_int_equal(functions[i](argument), expected);
        }
    }
}

static void unmovable_starts_are_refused(void **state)
{
    (void)state;
    assert_false(build(too_short));
    assert_false(build(loops_to_its_start));
    assert_false(build(has_breakpoint));
    assert_false(build(calls_by_register));
}

static void a_wrapper_leads_to_its_function(void **state)
{
    (void)state;
    assert_int_equal(wrapped_function((uintptr_t)wrapper), (uintptr_t)relative_load);
    assert_int_equal(wrapped_function((uintptr_t)calls_first), 0);
    assert_int_equal(wrapped_function((uintptr_t)short_branch), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(patched_functions_work_as_before),
                                       cmocka_unit_test(unmovable_starts_are_refused),
                                       cmocka_unit_test(a_wrapper_leads_to_its_function)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

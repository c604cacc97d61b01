/* The instruction decoder, against objdump's reading of the C library. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/x86_64/length.h"
#include "tests/unit/unit.h"

static bool names_a_jump(const char *text)
{
    static const char *const prefixes[] = {"notrack ", "bnd ", "repz "};
    static const char *const jumps[] = {"j", "ret", "ud2", "hlt", "int3", "loop"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            text += strlen(prefixes[i]);
    for (size_t i = 0; i < sizeof jumps / sizeof *jumps; i++)
        if (strncmp(text, jumps[i], strlen(jumps[i])) == 0)
            return true;
    return false;
}

/* A line is "address:<tab>bytes<tab>text". Returns whether it was an instruction. */
static bool check_line(char *line)
{
    enum {
        WAIT = 0x9b /* which objdump joins to the next instruction */
    };
    uint8_t code[32];
    size_t length = 0;
    char *at = strchr(line, '\t');
    char *text = at ? strchr(at + 1, '\t') : NULL;
    if (!text)
        return false;
    memset(code, 0x90, sizeof code);
    for (at++; at < text && *at != ' '; at += 3)
        code[length++] = (uint8_t)strtoul(at, NULL, 16);
    if (code[0] == WAIT)
        return false;
    struct instruction instruction = instruction_decode(code, sizeof code);
    if (instruction.length != length || instruction.ends_block != names_a_jump(text + 1))
        fail_msg("length %zu, jump %d: %s", instruction.length, instruction.ends_block, line);
    assert_int_equal(instruction_decode(code, length - 1).length, 0);
    return true;
}

static void it_agrees_with_objdump(void **state)
{
    (void)state;
    Dl_info library;
    char line[1024];
    size_t checked = 0;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
    setenv("LIBRARY", library.dli_fname, 1);
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command */
    FILE *listing = popen("objdump -d -j .text --insn-width=15 \"$LIBRARY\"", "r");
    assert_non_null(listing);
    while (fgets(line, sizeof line, listing))
        checked += check_line(line);
    assert_int_equal(pclose(listing), 0);
    assert_true(checked > 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_agrees_with_objdump)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

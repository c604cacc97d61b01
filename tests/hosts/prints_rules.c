/* prints_rules LIBRARY: for each offset on standard input, prints the rule that the unwinder reads
 * from the library's table there, and the one that it infers from the code. */
#include "host.h"

#include <dlfcn.h>
#include <link.h>

#include "runtime/handler/unwind/frame_table.h"
#include "runtime/handler/unwind/paths.h"

static void print_rule(struct rule rule, char end)
{
    if (rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_BP)
        printf("%s+%d,c%+d,c%+d%c", rule.kind == RULE_FROM_SP ? "sp" : "bp", 8 * (int)rule.sp_words,
               -8 * (int)rule.bp_slot, -8 * (int)rule.pc_slot, end);
    else
        printf("none%c", end);
}

int main(int argc, char **argv)
{
    struct link_map *library;
    void *handle = argc == 2 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    CHECK(handle && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0);
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        uintptr_t address = library->l_addr + strtoul(line, NULL, 16);
        print_rule(frame_table_rule(address), ' ');
        print_rule(paths_derive_rule(address), '\n');
    }
}

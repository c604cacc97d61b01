/* As a plugin, prints the symbols that it finds in the program; as the program, where they are. */
#include <stdio.h>

#ifdef PLUGIN
#include <rtprof/plugin.h>

const char *rtprof_plugin_init(void)
{
    enum {
        COUNT = 200 /* more than one question's worth */
    };
    struct rtprof_symbol symbols[COUNT];
    for (int i = 0; i < COUNT; i++)
        symbols[i].name = "a_symbol_that_the_program_does_not_have";
    symbols[0].name = "exported";
    symbols[COUNT - 1].name = "private_table";
    printf("found %zu\n", rtprof_find_symbols(NULL, symbols, COUNT));
    for (int i = 0; i < COUNT; i++)
        if (symbols[i].address)
            printf("%s %p %zu\n", symbols[i].name, symbols[i].address, symbols[i].size);
    return NULL;
}
#else
long exported;
static char private_table[72];

int main(void)
{
    printf("exported %p %zu\n", (void *)&exported, sizeof exported);
    printf("private_table %p %zu\n", (void *)private_table, sizeof private_table);
}
#endif

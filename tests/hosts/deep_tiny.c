/* The example's interpreter, on a program that recurses 100,000 times between its two ends. */
#define main example_main
#include "../../examples/plugin/tiny.c" // NOLINT(bugprone-suspicious-include)
#undef main

enum {
    DEPTH = 100000
};

int main(void)
{
    static struct tiny_procedure chain[DEPTH];
    for (int i = 0; i < DEPTH - 1; i++)
        chain[i] = (struct tiny_procedure){i % 2 ? "odd" : "even", 1, 0, &chain[i + 1]};
    chain[0].name = "outermost";
    chain[DEPTH - 1] = (struct tiny_procedure){"innermost", 1, 100000000, NULL};
    interpret(chain);
}

/* What a tiny interpreter lets its profiler plugin see. */
#ifndef EXAMPLES_PLUGIN_TINY_H
#define EXAMPLES_PLUGIN_TINY_H

struct tiny_procedure {
    const char *name;
    unsigned line;
    long steps;
    const struct tiny_procedure *callee;
};

/* One for each running procedure. It lies in the C frame of the call that interprets it. */
struct tiny_call {
    const struct tiny_procedure *procedure;
    const struct tiny_call *caller;
};

extern const struct tiny_call *volatile tiny_innermost;

#endif

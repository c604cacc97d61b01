#include "symbols/languages/rules.h"

#include "base/common.h"
#include "formats/schema.h"
#include "symbols/languages/crystal_names.h"
#include "symbols/languages/ecl_names.h"

static const struct naming_rule *const rules[] = {&ecl_naming, &crystal_naming};

uint32_t runtimes_of_module(const char *path)
{
    uint32_t runtimes = 0;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        runtimes |= (uint32_t)rules[i]->is_runtime(path) << i;
    return runtimes;
}

void apply_naming_rules(const char *module_path, uint32_t runtimes, struct source_line *lines,
                        size_t count, struct rule_text *texts)
{
    const char *outermost = lines[count - 1].function;
    bool is_static_collector = outermost && is_collector_symbol(outermost);
    for (size_t line = 0; line < count; line++) {
        lines[line].roles |= is_static_collector ? ROLE_COLLECTOR | ROLE_LIBRARY : 0;
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            if ((runtimes >> i & 1) && lines[line].function)
                rules[i]->rename(module_path, &lines[line], &texts[line]);
    }
}

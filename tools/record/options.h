/* rt-record's command line. */
#ifndef TOOLS_RECORD_OPTIONS_H
#define TOOLS_RECORD_OPTIONS_H

#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "formats/settings.h"

typedef ARRAY(const char *) text_list;

struct record_options {
    struct settings settings;
    const char *output;
    bool names_output; /* it is not the default */
    const char *threads;
    text_list plugins;
    const char *skipped_calls;
    uint64_t rotate_ns, keep;
    const char *push_url;
    uint64_t pid, snapshot_pid;
    bool quiet, help, version;
    char **program; /* its arguments, ending with NULL */
};

bool record_options_parse(struct record_options *options, char **arguments, struct error *error);
void record_options_print_help(FILE *out);

#endif

/* Options as rows of a table, which drives the parsing, --help and the error messages of both
 * commands. Not getopt_long, which accepts abbreviations that a later option would break. */
#ifndef TOOLS_COMMAND_LINE_H
#define TOOLS_COMMAND_LINE_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct option_row;

/* Stores `value` in `field`. The value is NULL for an option without one. */
typedef bool option_parser(const struct option_row *row, const char *value, void *field,
                           struct error *error);

struct option_row {
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* its name in the help; NULL for none, in [brackets] if optional */
    option_parser *parse;
    size_t offset;        /* of the field */
    uint64_t least, most; /* for numbers; most 0 is no limit */
    const char *help;     /* NULL hides the option */
};

/* The fields are, in order: bool, uint64_t (set to 1), const char *, and three times uint64_t. */
option_parser parse_flag_option, parse_switch_option, parse_text_option, parse_count_option,
    parse_size_option, parse_duration_option;

struct command_line {
    const char *program;
    const struct option_row *rows; /* ends with a NULL name */
    char **next;                   /* the argument to read next; the list ends with NULL */
    bool options_ended;            /* by "--" */
};

/* Reads options into `options` until the next operand, or the end. */
bool command_line_read(struct command_line *line, void *options, struct error *error);
void command_line_print_help(FILE *out, const struct option_row *rows);

/* Keeps the candidate that is closest to a mistyped word. Start with only `typed` set. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL when nothing is close */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

#endif

#include "tools/command_line.h"

#include <inttypes.h>
#include <string.h>

#include "base/common.h"
#include "base/text.h"
#include "base/units.h"

enum {
    LONGEST_WORD = 40
};

bool parse_flag_option(const struct option_row *row, const char *value, void *field,
                       struct error *error)
{
    (void)row, (void)value, (void)error;
    *(bool *)field = true;
    return true;
}

bool parse_switch_option(const struct option_row *row, const char *value, void *field,
                         struct error *error)
{
    (void)row, (void)value, (void)error;
    *(uint64_t *)field = 1;
    return true;
}

bool parse_text_option(const struct option_row *row, const char *value, void *field,
                       struct error *error)
{
    *(const char **)field = value;
    return *value || FAIL(error, "--%s is empty; give it a %s", row->name, row->argument);
}

static bool is_in_range(const struct option_row *row, uint64_t number)
{
    return number >= row->least && (!row->most || number <= row->most);
}

bool parse_count_option(const struct option_row *row, const char *value, void *field,
                        struct error *error)
{
    if (parse_count(value, field) && is_in_range(row, *(uint64_t *)field))
        return true;
    if (!row->most)
        return FAIL(error, "--%s takes a whole number from %" PRIu64 " up, not '%s'", row->name,
                    row->least, value);
    return FAIL(error, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                row->name, row->least, row->most, value);
}

bool parse_size_option(const struct option_row *row, const char *value, void *field,
                       struct error *error)
{
    if (!parse_size(value, field))
        return FAIL(error, "--%s takes a size such as 512K or 2M, not '%s'", row->name, value);
    return is_in_range(row, *(uint64_t *)field) ||
           FAIL(error, "--%s takes %" PRIu64 " to %" PRIu64 " bytes, not '%s'", row->name,
                row->least, row->most, value);
}

bool parse_duration_option(const struct option_row *row, const char *value, void *field,
                           struct error *error)
{
    if (!parse_duration(value, field))
        return FAIL(error, "--%s takes a duration such as 10s or 500ms, not '%s'", row->name,
                    value);
    return is_in_range(row, *(uint64_t *)field) ||
           FAIL(error, "--%s takes at least %s, not '%s'", row->name,
                format_duration((double)row->least).text, value);
}

/* Edits, where swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j)
                best = min_u64(cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                               min_u64(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = min_u64(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    const char *typed = suggestion->typed;
    bool shares_start = strlen(typed) > 2 && strlen(candidate) > 2 &&
                        (starts_with(candidate, typed) || starts_with(typed, candidate));
    size_t distance = min_u64(edit_distance(typed, candidate), shares_start ? 2 : SIZE_MAX);
    if (distance <= 1U + (strlen(typed) > 3) &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

static bool refuse_option(const struct command_line *line, const char *word, struct error *error)
{
    char name[LONGEST_WORD + 1];
    const char *start = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    struct suggestion suggestion = {.typed = name};
    for (const struct option_row *row = line->rows; row->name; row++)
        suggestion_consider(&suggestion, row->name);
    if (suggestion.best && strlen(name) > 1)
        return FAIL(error, "unknown option '%s'; did you mean --%s?", word, suggestion.best);
    return FAIL(error, "unknown option '%s'; see %s --help", word, line->program);
}

/* Also gives the value, if it is written in the same word. */
static const struct option_row *find_row(const struct option_row *row, const char *word,
                                         const char **value)
{
    for (; row->name; row++) {
        size_t length = strlen(row->name);
        if (word[1] == '-' && strncmp(word + 2, row->name, length) == 0 &&
            (word[2 + length] == '\0' || word[2 + length] == '=')) {
            *value = word[2 + length] ? word + 3 + length : NULL;
            return row;
        }
        if (word[1] == row->letter && (!word[2] || row->argument)) {
            *value = word[2] ? word + 2 : NULL;
            return row;
        }
    }
    return NULL;
}

static bool read_option(struct command_line *line, void *options, struct error *error)
{
    const char *word = *line->next++;
    const char *value;
    const struct option_row *row = find_row(line->rows, word, &value);
    if (!row)
        return refuse_option(line, word, error);
    if (value && !row->argument)
        return FAIL(error, "--%s takes no value; drop '=%s'", row->name, value);
    if (!value && row->argument && row->argument[0] != '[') {
        if (!*line->next || strcmp(*line->next, "--") == 0)
            return FAIL(error, "%s needs a value: --%s %s", word, row->name, row->argument);
        value = *line->next++;
    }
    return row->parse(row, value, (char *)options + row->offset, error);
}

bool command_line_read(struct command_line *line, void *options, struct error *error)
{
    while (!line->options_ended && *line->next && (*line->next)[0] == '-' && (*line->next)[1]) {
        line->options_ended = strcmp(*line->next, "--") == 0;
        if (line->options_ended)
            line->next++;
        else if (!read_option(line, options, error))
            return false;
    }
    return true;
}

void command_line_print_help(FILE *out, const struct option_row *rows)
{
    enum {
        HELP_COLUMN = 28
    };
    for (const struct option_row *row = rows; row->name; row++) {
        if (!row->help)
            continue;
        int used = row->letter ? fprintf(out, "  -%c, ", row->letter) : fprintf(out, "      ");
        used += fprintf(out, "--%s", row->name);
        if (row->argument)
            used += fprintf(out, row->argument[0] == '[' ? "%s" : " %s", row->argument);
        fprintf(out, "%*s %s\n", used < HELP_COLUMN ? HELP_COLUMN - used : 0, "", row->help);
    }
}

#include "tools/push/series.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "tools/push/variables.h"

enum {
    WORD_SIZE = 256,
    MAX_LABELS_BYTES = 2048,
};

static void make_word(const char *text, char word[WORD_SIZE])
{
    snprintf(word, WORD_SIZE, "%s", *text ? text : "_");
    for (char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-._", *at))
            *at = '_';
}

static bool is_label(const char *text, size_t length)
{
    size_t at = 0;
    while (isalnum((unsigned char)text[at]) || text[at] == '_')
        at++;
    if (!isalpha((unsigned char)text[0]) || text[at++] != '=' || at == length)
        return false;
    for (size_t step; at < length; at += step) {
        step = utf8_length(text + at, length - at);
        if (!step || iscntrl((unsigned char)text[at]) || strchr("{}=", text[at]))
            return false;
    }
    return true;
}

/* `key` has its '='. */
static bool has_key(const char *labels, const char *key, size_t key_length)
{
    for (const char *at = labels; at; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, key, key_length) == 0)
            return true;
    }
    return false;
}

static bool check_labels(const char *labels, struct error *error)
{
    size_t count = 0;
    for (const char *at = labels; *labels && at; count++) {
        size_t length = strcspn(at, ",");
        if (!is_label(at, length) || has_key(at + length, at, strcspn(at, "=") + 1))
            return FAIL(error,
                        "label %zu of " PUSH_LABELS_VARIABLE " is malformed or repeated; "
                        "write them as env=prod,region=eu",
                        count + 1);
        at = at[length] ? at + length + 1 : NULL;
    }
    return (count <= MAX_SERIES_LABELS && strlen(labels) <= MAX_LABELS_BYTES) ||
           FAIL(error, PUSH_LABELS_VARIABLE " is too long; give at most %d labels in %d bytes",
                MAX_SERIES_LABELS, MAX_LABELS_BYTES);
}

bool series_name(const char *service, const char *labels, const char *host,
                 char name[SERIES_NAME_SIZE], struct error *error)
{
    static const char host_key[] = "hostname=";
    char service_word[WORD_SIZE], host_word[WORD_SIZE];
    if (!check_labels(labels, error))
        return false;
    make_word(service, service_word);
    make_word(host, host_word);
    if (has_key(labels, host_key, strlen(host_key)))
        snprintf(name, SERIES_NAME_SIZE, "%s{%s}", service_word, labels);
    else
        snprintf(name, SERIES_NAME_SIZE, "%s{%s%s%s%s}", service_word, host_key, host_word,
                 *labels ? "," : "", labels);
    return true;
}

#include "base/arguments.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HIDDEN "..."

enum {
    READ_BYTES = 1024
};

/* How much of the start of a word is safe to show. */
static size_t shown_length(const char *word, bool is_program)
{
    struct stat status;
    if (stat(word, &status) == 0)
        return strlen(word);
    /* A program that sets its title puts its whole command line there. */
    if (is_program) {
        size_t name = strcspn(word, " \t\n");
        return name + (word[name] != '\0');
    }
    if (!starts_with(word, "--") || !strchr(LETTERS, word[2]))
        return 0;
    size_t name = strspn(word, LETTERS "0123456789-_.");
    return word[name] == '=' ? name + 1 : word[name] ? 0 : name;
}

static void append(char *text, size_t size, const char *word, bool is_program, bool keeps_all)
{
    size_t used = strlen(text);
    size_t shown = keeps_all ? strlen(word) : shown_length(word, is_program);
    if (!keeps_all && !shown && ends_with(text, " " HIDDEN))
        return;
    snprintf(text + used, size - used, "%s%.*s%s", is_program ? "" : " ", (int)shown, word,
             word[shown] ? HIDDEN : "");
}

void arguments_describe(char *const *list, bool keeps_all, char *text, size_t size)
{
    *text = '\0';
    for (size_t i = 0; list[i] && strlen(text) + 1 < size; i++)
        append(text, size, list[i], i == 0, keeps_all);
}

void arguments_describe_process(pid_t pid, bool keeps_all, char *text, size_t size)
{
    char path[64] = "/proc/self/cmdline";
    char words[READ_BYTES] = "";
    *text = '\0';
    if (pid != getpid())
        snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t length = read(fd, words, sizeof words - 1);
    close(fd);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(words + at) + 1)
        if (words[at])
            append(text, size, words + at, at == 0, keeps_all);
}

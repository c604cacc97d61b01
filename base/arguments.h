/* A command line as a profile keeps it. Arguments often hold secrets, and profiles get passed
 * around. So unless `keeps_all`, only these stay: the program's name, the names of long options,
 * and arguments that name an existing file. The rest become "...". Nothing here allocates. */
#ifndef BASE_ARGUMENTS_H
#define BASE_ARGUMENTS_H

#include <stdbool.h>
#include <sys/types.h>

/* Both join the words with spaces, cut to fit. `list` ends with NULL. */
void arguments_describe(char *const *list, bool keeps_all, char *text, size_t size);
/* Files are looked for from our own directory. Empty when the process cannot be read. */
void arguments_describe_process(pid_t pid, bool keeps_all, char *text, size_t size);

#endif

/* Finds the bytes of a module that a process has loaded, wherever they still are. A file is used
 * only if it is the build that the process has. */
#ifndef RECORDER_IMAGE_MODULE_FILE_H
#define RECORDER_IMAGE_MODULE_FILE_H

#include <stdbool.h>
#include <sys/types.h>

#include "protocol/messages.h"

struct module_file {
    int fd;          /* -1 when there is none */
    bool is_partial; /* copied from memory, so it has only the names that the module exports */
};

/* `may_be_overwritten` asks for a private copy, if the file is small. */
struct module_file module_file_open(pid_t pid, const struct module_message *module,
                                    const char *path, bool may_be_overwritten);

#endif

/* Puts an ELF file together from a process's memory, for a module whose file is gone. It has the
 * exported symbols and the unwind tables, which tell where each function starts. */
#ifndef RECORDER_IMAGE_MODULE_MEMORY_H
#define RECORDER_IMAGE_MODULE_MEMORY_H

#include <stdbool.h>
#include <sys/types.h>

#include "protocol/messages.h"

/* Whether the module's ELF and program headers are at that offset. */
bool has_headers_of(int fd, uint64_t offset, const struct module_message *module);

/* A descriptor, or -1 when the module is unloaded or the process may not be read. */
int module_from_memory(pid_t pid, const struct module_message *module);

#endif

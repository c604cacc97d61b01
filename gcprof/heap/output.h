/* Writes the snapshot to its memfd, in entries of bounded size. Objects are already in the form
 * that the file has, so the recorder only copies them. */
#ifndef GCPROF_HEAP_OUTPUT_H
#define GCPROF_HEAP_OUTPUT_H

#include "gcprof/heap/child.h"

void output_open(int fd);
void output_begin_object(const struct object *object);
void output_edge(uint32_t edge);
void output_end_object(void);
/* The type of the next `objects`, by number; 0 is none. The names follow, from number 1. */
void output_type_run(uint32_t type, uint32_t objects);
void output_type_name(const char *name);
/* Where the next root, a named stack, waits. Leaf first. */
void output_frames(const uint64_t *frames, size_t count);
/* A root that gets no pointers is left out. */
void output_begin_root(const struct transfer_root *root);
void output_root_pointer(uintptr_t slot, uint32_t edge);
/* Both end the process. */
_Noreturn void output_close(const struct transfer_header *header);
_Noreturn void output_fail(int failure);
/* Zeroed memory; never NULL. */
void *child_map(size_t size);

#endif

/* The types of ECL's heap objects. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_OBJECTS_H
#define LANGUAGES_ECL_HANDLER_OBJECTS_H

#include "languages/ecl/handler/reader.h"

/* What its header says, if the rest of the object agrees; otherwise t_start, as for a cons. */
cl_type object_header_type(const struct rtprof_object *object);
const char *ecl_object_type(const void *object, size_t size);
/* For a snapshot's process, in which no class dies and leaves its address to another. */
void objects_remember_classes(void);

#endif

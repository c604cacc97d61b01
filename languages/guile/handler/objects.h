/* The types of Guile's heap objects. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_OBJECTS_H
#define LANGUAGES_GUILE_HANDLER_OBJECTS_H

#include "languages/guile/handler/values.h"

const char *guile_object_type(const void *object, size_t size);
/* For a snapshot's process, in which no record type dies and leaves its address to another. */
void objects_remember_names(void);
/* The fluid behind a parameter; no object for anything else. */
struct value parameter_fluid(struct value value);

#endif

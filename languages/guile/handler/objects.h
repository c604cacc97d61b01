/* What Guile's heap objects are: their types, and the variables of modules. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_OBJECTS_H
#define LANGUAGES_GUILE_HANDLER_OBJECTS_H

#include <stdbool.h>
#include <stddef.h>

const char *guile_object_type(const void *object, size_t size);
bool guile_name_object(const void *object, size_t size, char *name, size_t capacity,
                       const void **named);

#endif

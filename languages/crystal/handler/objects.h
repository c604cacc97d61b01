/* The classes of heap objects. Raw buffers have no class, but may begin with a number that looks
 * like one's id. */
#ifndef LANGUAGES_CRYSTAL_HANDLER_OBJECTS_H
#define LANGUAGES_CRYSTAL_HANDLER_OBJECTS_H

#include <stddef.h>

const char *crystal_object_type(const void *object, size_t size);
/* In a snapshot: says that the storage of collections is data, whatever it begins with. */
void crystal_type_buffers(void);

#endif

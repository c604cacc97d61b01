/* Names the symbols that hold a snapshot's objects, and the storage of arrays and instances. */
#ifndef LANGUAGES_ECL_HANDLER_HOLDERS_H
#define LANGUAGES_ECL_HANDLER_HOLDERS_H

void ecl_describe_heap(void);

#endif

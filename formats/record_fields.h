/* The name and the fields of every type of record. */
#ifndef FORMATS_RECORD_FIELDS_H
#define FORMATS_RECORD_FIELDS_H

#include <stdint.h>

struct record_schema {
    const char *name;
    /* Separated by spaces. A first field "dt" is microseconds since the last record that
     * had one. */
    const char *fields;
};

/* NULL for a type that this version does not know. */
const struct record_schema *record_schema_find(uint64_t type);

#endif

/* Reads ECL's objects, which may be half written or gone. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_READER_H
#define LANGUAGES_ECL_HANDLER_READER_H

/* ecl.h includes gc.h, which would make dlopen a call into the collector. */
#define GC_NO_THREAD_REDIRECTS

#include <ecl/ecl.h>

#include "languages/host.h"

/* Objects on the history are alive. So only the innermost record, which may be half written, and
 * those of a thread that may wake are read with care. */
struct reader {
    bool is_careful, stays_careful;
    struct page_check check;
};

static inline bool may_read(struct reader *reader, const void *start, size_t size)
{
    return !reader->is_careful || can_read(&reader->check, start, size);
}

static inline bool is_object(struct reader *reader, cl_object object, cl_type type, size_t size)
{
    return object && !ECL_IMMEDIATE(object) && may_read(reader, object, size) &&
           (cl_type)object->d.t == type;
}

bool read_string(struct reader *reader, cl_object string, char text[HOST_NAME_BYTES]);
/* In lower case. */
bool read_symbol(struct reader *reader, cl_object symbol, char text[HOST_NAME_BYTES]);

#endif

/* A function's frame, from its name and where it was read. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_PLACES_H
#define LANGUAGES_ECL_HANDLER_PLACES_H

#include "languages/ecl/handler/printer.h"

/* `position` is that of the top-level form, or NIL. */
rtprof_frame frame_in_file(struct reader *reader, const char *name, cl_object file,
                           cl_object position);

#endif

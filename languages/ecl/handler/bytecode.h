/* Names bytecode functions. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_BYTECODE_H
#define LANGUAGES_ECL_HANDLER_BYTECODE_H

#include "languages/ecl/handler/reader.h"

/* False when there is no memory. */
bool bytecode_prepare(void);
/* 0 for anything else. */
rtprof_frame bytecode_frame(struct reader *reader, cl_object function);

#endif

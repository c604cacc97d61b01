/* The API's error codes, and the message that goes with the latest one. */
#ifndef LIBRARY_STATUS_H
#define LIBRARY_STATUS_H

#include "base/error.h"
#include "include/rtprof.h"

/* The calling thread's; rtprof_error_message reads it. */
struct error *api_error(void);

#define API_FAIL(status, ...) (error_format(api_error(), __VA_ARGS__), (status))
#define API_NO_MEMORY() ((void)FAIL_NO_MEMORY(api_error()), RTPROF_ERROR_SYSTEM)

#endif

/* The records of a profile. docs/file-format.md describes them for other tools.
 *
 * This is a promise: numbers and field positions never change. New fields go at the end, and
 * readers skip types and fields that they do not know. */
#ifndef FORMATS_SCHEMA_H
#define FORMATS_SCHEMA_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define FORMAT_MAGIC "rtprof"

enum {
    FORMAT_VERSION = 1
};

enum {
    MAX_BLOCK_LINES = 4096
}; /* in a block_count record */

enum record_type {
    RECORD_CPU = 1,
    RECORD_WALL,
    RECORD_ALLOCATION,
    RECORD_COLLECTION,
    RECORD_DEATHS,
    RECORD_CARRIED,
    RECORD_STRING,
    RECORD_MODULE,
    RECORD_FUNCTION,
    RECORD_LOCATION,
    RECORD_STACK,
    RECORD_PROCESS,
    RECORD_THREAD,
    RECORD_THREAD_NAME,
    RECORD_CONTEXT,
    RECORD_TOTALS,
    RECORD_WARNING,
    RECORD_END,
    RECORDS_OF_HEAP = 32,  /* heap_records.h */
    RECORDS_OF_CALLS = 64, /* call_records.h */
    RECORD_BLOCK_COUNT = 80,
    RECORD_INSTRUCTION_COUNT,
    RECORD_GC_WARNING = 96,
    RECORD_MALLOC = 112,
    RECORD_MALLOC_CARRIED,
    RECORD_MALLOC_FREE,
    RECORD_RESIDENT,
};

enum function_role {
    ROLE_COLLECTOR = 1,
    ROLE_LIBRARY = 2,   /* installed with the system, so hardly the user's own code */
    ROLE_UNNAMED = 4,   /* no symbol; named by module and address */
    ROLE_PLUMBING = 8,  /* a language's machinery, shown only with --native */
    ROLE_LANGUAGE = 16, /* not native code */
    ROLE_MARKER = 32,   /* not a function at all, such as [truncated] */
    ROLE_PHASE = 64,    /* stands for the collector's unnamed code, except with --native */
    ROLE_LISP = 256,    /* its name has packages, shown only where they tell namesakes apart */
};

static inline bool is_collector_library(const char *file_name)
{
    return strncmp(file_name, "libgc.", 6) == 0 || strncmp(file_name, "libgc-", 6) == 0;
}

/* A collector that is linked statically has no module of its own, so its names give it away. */
static inline bool is_collector_symbol(const char *name)
{
    return strncmp(name, "GC_", 3) == 0;
}

enum context_flag {
    CONTEXT_UNWIND_FAILED = 1,
    CONTEXT_RECOVERED = 2,
    CONTEXT_CAPPED = 4,
    CONTEXT_SYSTEM = 8,
    CONTEXT_BLOCKED = 16,
};

#endif

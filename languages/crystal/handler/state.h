/* What the plugin has learnt of the program when it was loaded. */
#ifndef LANGUAGES_CRYSTAL_HANDLER_STATE_H
#define LANGUAGES_CRYSTAL_HANDLER_STATE_H

#include "languages/host.h"

enum {
    STRING_TYPE_ID = 1, /* the compiler numbers this class first */
    MAX_TYPE_ID = 1 << 20,
    MAX_EVENT_LOOPS = 4,
};

/* Its bytes and a NUL follow. */
struct crystal_string {
    uint32_t type_id, byte_count, character_count;
};

/* Every object begins with its class's id. */
struct crystal_class {
    uint32_t id;
    uint32_t size_bytes; /* 0 when unknown */
    bool is_atomic;
    bool is_returned;     /* by the function that has `store` */
    uint8_t buffer_words; /* of a collection: a bit for each word that points to its storage */
    uintptr_t store;      /* the code that writes the id */
    const char *name;
};

extern struct crystal {
    struct crystal_class *classes; /* by id; a literal's first element may look like one too */
    size_t class_count;
    const void *const *fibers; /* the variable that holds the list of all fibers */
    ptrdiff_t thread_offset;   /* from a pthread_t to the variable that holds its Thread */
    struct range program, epoll_wait;
    struct range event_loops[MAX_EVENT_LOOPS];
    size_t event_loop_count;
} crystal;

#endif

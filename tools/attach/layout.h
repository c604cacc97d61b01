/* What is where in the target: libc's functions, the code in which a thread must be left alone, and
 * room for ours. It is all read before any thread is stopped. */
#ifndef TOOLS_ATTACH_LAYOUT_H
#define TOOLS_ATTACH_LAYOUT_H

#include <elfutils/libdwfl.h>

#include "tools/attach/target.h"

#define EACH_LIBC_FUNCTION(X)                                                                      \
    X(syscall)                                                                                     \
    X(clone)                                                                                       \
    X(__errno_location)                                                                            \
    X(pthread_create)                                                                              \
    X(pthread_detach)                                                                              \
    X(pthread_join)                                                                                \
    X(dlopen)                                                                                      \
    X(dlsym)                                                                                       \
    X(dlerror)                                                                                     \
    X(snprintf)                                                                                    \
    X(_dl_find_object)

#define LIBC_FIELD(name) uint64_t at_##name;

enum zone_kind {
    ZONE_PROGRAM,
    ZONE_LIBC,
    ZONE_VDSO,
    ZONE_ALLOCATOR, /* a module that replaces malloc */
    ZONE_LOADER,    /* and the functions of libc that call back with a lock held */
    ZONE_COLLECTOR,
    ZONE_GATEWAY, /* a function of the collector that only runs the program's code */
};

struct zone {
    uint64_t start, end;
    enum zone_kind kind;
};

struct layout {
    Dwfl *session;
    struct {
        EACH_LIBC_FUNCTION(LIBC_FIELD)
    } libc;
    ARRAY(struct zone) zones; /* a later one overrides an earlier */
    uint64_t code;            /* unused bytes at the end of an executable page */
    uint64_t code_hash;       /* of where its modules lie */
    bool has_interpreter, has_libc, has_thread_sanitizer;
};

/* Refuses a program that cannot load the agent. Free the layout in either case. */
bool layout_read(struct layout *layout, const struct target *target, struct error *error);
void layout_free(struct layout *layout);
/* Whether modules have come or gone since. */
bool layout_is_stale(const struct layout *layout, const struct target *target);

enum zone_kind layout_zone_at(const struct layout *layout, uint64_t address);
/* Where a label of the injected code lies in the target. */
uint64_t layout_code_at(const struct layout *layout, const uint8_t *label);

#endif

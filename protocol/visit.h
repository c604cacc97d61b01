/* A visit: rt-record starts a thread in a running process, which loads the agent and hands it an
 * order. The agent connects to the socket that the order names, and listens to nothing else. When
 * that link hangs up, for whatever reason, it undoes its work and the thread ends. */
#ifndef PROTOCOL_VISIT_H
#define PROTOCOL_VISIT_H

#include "formats/settings.h"
#include "protocol/channel.h"

#define VISIT_AGENT_FILE "librtprof-agent.so.0"
#define VISIT_ENTRY "rtprof_agent_visit"
#define HIDDEN_THREAD_NAME "rtprof"
#define MARKER_THREAD_NAME "GC-marker"
/* A library in a memfd, by thread and descriptor. The loader takes equal names for one library. */
#define VISIT_FILE_FORMAT "/proc/self/task/%d/fd/%d"

enum {
    VISIT_MAX_FILES = 32,
    VISIT_REGISTER_WORDS = 120,
};

enum carried_kind {
    CARRIED_UNWINDER, /* libunwind, after what it needs */
    CARRIED_OWN_PLUGIN,
    CARRIED_USER_PLUGIN,
};

/* The process may see none of our files, so they come in its memory. */
struct carried_file {
    uint64_t kind;
    uint64_t address, size;
    char name[64];
};

struct visit_order {
    /* These two stay in place in every release, since an agent is loaded for good. */
    char link[CHANNEL_NAME_SIZE];
    char version[32];

    char recorder[CHANNEL_NAME_SIZE]; /* empty when a recording runs already */
    char settings[SETTINGS_TEXT_SIZE];
    char skipped_calls[4096];
    uint64_t takes_snapshot;
    uint64_t file_count;
    struct carried_file files[VISIT_MAX_FILES];
};

struct offered_stack {
    int64_t tid; /* in the process's own namespace */
    uint64_t address, size;
};

struct stopped_thread {
    uint64_t sp, thread_pointer;
    uint64_t registers[VISIT_REGISTER_WORDS];
};

enum visit_message_type {
    VISIT_ANSWER, /* from the agent, to the order, VISIT_LOCK and VISIT_COPY; a problem or nothing
                   */
    /* Before its answer to the order, the agent offers each thread a stack for signals. Their
     * clocks wait until rt-record has handed those out. */
    VISIT_OFFER_STACK,
    VISIT_START_CLOCKS,
    VISIT_LEAVE,
    /* For a snapshot: the agent takes the collector's lock, hears of every thread once rt-record
     * has stopped them all, and copies the process. Any other message cancels that. */
    VISIT_LOCK,
    VISIT_THREAD,
    VISIT_COPY,
    VISIT_CANCEL,
};

struct visit_message {
    uint64_t type;
    union {
        char text[CHANNEL_TEXT_SIZE];
        struct offered_stack stack;
        uint64_t host_has_stacks; /* of its own, so ours must not be used */
        struct stopped_thread thread;
    };
};

static inline bool visit_send(int link, const struct visit_message *message)
{
    return send(link, message, sizeof *message, MSG_NOSIGNAL) == sizeof *message;
}

#endif

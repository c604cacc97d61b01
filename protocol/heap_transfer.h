/* How a snapshot gets from the host to the recorder.
 *
 * The host puts a message in the ring, which fixes the snapshot's place among the samples, and
 * sends a request with the same key and two descriptors: a memfd that the snapshot's process fills,
 * and a pipe that hangs up when that process ends, however it does. The memfd holds a header and
 * then entries. */
#ifndef PROTOCOL_HEAP_TRANSFER_H
#define PROTOCOL_HEAP_TRANSFER_H

#include "formats/heap_records.h"
#include "protocol/messages.h"

enum {
    MESSAGE_SNAPSHOT = MESSAGES_OF_HEAP,
    MAX_ENTRY_BYTES = 64 << 10,
    ROOT_NAME_SIZE = 128,
    ROOT_WORD_SIZE = 32,
    ENTRY_FRAMES = 1,
    MAX_PARKED_FRAMES = 64,
    /* A snapshot's process gives up after this long. */
    SNAPSHOT_PATIENCE_SECONDS = 300,
};

struct snapshot_message {
    uint64_t key;
    uint64_t time_ns;
    uint64_t collection;
    uint64_t cause;
    uint64_t failure; /* an errno value; then no request follows */
};

/* Written last. */
struct transfer_header {
    uint64_t is_complete;
    uint64_t failure; /* an errno value */
    uint64_t objects, marked_bytes;
    uint64_t gaps; /* enum snapshot_gap */
};

struct transfer_entry {
    /* RECORD_HEAP_ROOT; ENTRY_FRAMES, with addresses; or another record, with its one field */
    uint32_t type;
    uint32_t size;
};

/* Followed by its pointers. */
struct transfer_root {
    uint64_t kind;
    uint64_t start, size_bytes; /* of a range; `start` also sets variables apart */
    uint64_t thread;            /* of a stack; 0 when unknown */
    char name[ROOT_NAME_SIZE];  /* of a variable or a thread */
    /* The rest is for what a plugin has named. */
    char word[ROOT_WORD_SIZE]; /* such as "fiber" */
    uint32_t count;            /* 1, but 0 in an entry that continues another */
    uint16_t is_slot;          /* it has one pointer to its target, and not the target itself */
    uint16_t has_frames;       /* those of the latest ENTRY_FRAMES */
};

struct transfer_pointer {
    uint64_t slot; /* where the pointer lies */
    uint64_t edge;
};

#endif

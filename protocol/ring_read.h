/* The consumer's side of the ring. The host can write anything there, so nothing read from it is
 * trusted, and each message is copied out before it is looked at. */
#ifndef PROTOCOL_RING_READ_H
#define PROTOCOL_RING_READ_H

#include "base/array.h"
#include "protocol/ring.h"

struct ring_reader {
    struct ring ring;
    uint64_t tail;
    uint64_t stuck_since_ns; /* when the message at the tail was first found unfinished */
    uint64_t damaged;        /* messages given up: half written, or scribbled on */
    bool lacked_memory;      /* to copy some message out, which is lost */
    ARRAY(char) copy;
};

/* `body` is 8-byte aligned and followed by zeros, so text at its end is terminated. */
struct message {
    unsigned type;
    const char *body;
    size_t size;
};

typedef void message_handler(void *argument, const struct message *message);

/* False unless `fd` is a sealed ring of a valid size. Does not keep `fd`. */
bool ring_reader_open(struct ring_reader *reader, int fd);
void ring_reader_close(struct ring_reader *reader);

/* Handles what was written before the call, and returns how many bytes that was. It stops at an
 * unfinished message, unless the producers are gone or it has been so for seconds. */
uint64_t ring_drain(struct ring_reader *reader, bool producers_are_gone, message_handler *handle,
                    void *argument);

#endif

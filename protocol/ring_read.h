/* The consumer's side of the ring. The host can write anything there, so nothing read from it is
 * trusted, and each message is copied out before it is looked at. */
#ifndef PROTOCOL_RING_READ_H
#define PROTOCOL_RING_READ_H

#include "base/array.h"
#include "protocol/ring.h"

/* So much stays in the processor's cache from being copied to being handled. */
enum {
    RING_PIECE_BYTES = 32 << 10
};

struct ring_reader {
    struct ring ring;
    uint64_t tail;
    uint64_t stuck_since_ns; /* when the message at the tail was first found unfinished */
    uint64_t damaged;        /* messages given up: half written, or scribbled on */
    bool lacked_memory;      /* to copy some message out, which is lost */
};

/* Messages that were copied out. Each is its first word, its body, and a word of zeros. */
typedef ARRAY(char) message_batch;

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

/* Moves the next piece to the end of `batch`, and returns whether there is more. It stops at an
 * unfinished message, unless the producers are gone or it has been so for seconds. */
bool ring_drain(struct ring_reader *reader, bool producers_are_gone, message_batch *batch);
void message_batch_handle(const message_batch *batch, message_handler *handle, void *argument);

#endif

/* What the agent tells the recorder about a language's code and objects. All but the type of an
 * object are definitions. */
#ifndef PROTOCOL_PLUGIN_MESSAGES_H
#define PROTOCOL_PLUGIN_MESSAGES_H

#include "protocol/messages.h"

enum {
    MESSAGE_CODE = MESSAGES_OF_PLUGINS,
    MESSAGE_CODE_MOVED,
    MESSAGE_NATIVE_NAME, /* a code_message for a function in a module */
    MESSAGE_IMAGE_PART,
    MESSAGE_IMAGE,
    MESSAGE_OBJECT_TYPE,
    MESSAGE_CODE_NAMED,
};

enum {
    FRAME_CODE = FRAME_FIRST_PLUGIN, /* an address in registered code */
    FRAME_PLUMBING,                  /* a native frame that is shown only with --native */
};

enum {
    MAX_IMAGE_BYTES = 1 << 30,
    OBJECT_TYPE_FOLLOWS = INT32_MAX, /* in a sample's `object_type` */
};

struct code_message {
    uint64_t start, size;
    uint64_t name; /* the id of a name_message */
};

struct code_moved_message {
    uint64_t old_start;
    uint64_t new_start; /* 0 when the code is gone */
};

/* An image goes in parts, since the ring may be small. Several threads may be sending theirs. */
struct image_part_message {
    uint32_t serial;
    uint32_t image_size;
    uint32_t offset, size;
    /* then the bytes */
};

struct image_message {
    uint64_t serial;
    uint64_t start;
    /* then the beginnings of the library's file names, one a line */
};

struct code_named_message {
    uint64_t address; /* in an image */
    /* then the name */
};

struct object_type_message {
    uint64_t address;
    uint64_t name; /* the id of a name_message, or 0 */
};

#endif

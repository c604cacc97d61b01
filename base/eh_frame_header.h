/* The layout of .eh_frame_hdr, a module's index of the functions that have unwind tables. */
#ifndef BASE_EH_FRAME_HEADER_H
#define BASE_EH_FRAME_HEADER_H

#include <stdbool.h>
#include <stdint.h>

/* Followed by `count` entries, sorted by function. */
struct eh_frame_header {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t eh_frame;
    uint32_t count;
};

/* Offsets from the header. */
struct eh_frame_entry {
    int32_t function, description;
};

/* Whether it is laid out as above, as every current linker does. */
static inline bool eh_frame_header_is_usual(const struct eh_frame_header *header)
{
    enum {
        FORMAT = 0x0f,
        UDATA4 = 0x03,
        SDATA4 = 0x0b,
        DATAREL = 0x30
    };
    return header->version == 1 && (header->pointer_encoding & FORMAT) == SDATA4 &&
           header->count_encoding == UDATA4 && header->table_encoding == (DATAREL | SDATA4);
}

#endif

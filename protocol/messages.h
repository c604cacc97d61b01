/* What the agent tells the recorder through the ring. Both come from one build, so these are plain
 * structs; the file (formats/schema.h) is the stable format. Sizes are multiples of 8. */
#ifndef PROTOCOL_MESSAGES_H
#define PROTOCOL_MESSAGES_H

#include <stdbool.h>
#include <stdint.h>

enum message_type {
    MESSAGE_PADDING = 1,
    MESSAGE_DEFINITION, /* struct definition_head, then the body of the type that it names */
    MESSAGE_MODULE,
    MESSAGE_MODULE_GONE,
    MESSAGE_NAME,
    MESSAGE_LABELS,
    MESSAGE_THREAD,
    MESSAGE_THREAD_END,
    MESSAGE_WARNING, /* text */
    MESSAGE_DEATHS,
    MESSAGE_MALLOC_DEATH,
    /* Samples: struct sample_head, its frames, then a payload. */
    MESSAGE_CPU,
    MESSAGE_WALL,
    MESSAGE_ALLOCATION,
    MESSAGE_COLLECTION,
    MESSAGE_MALLOC, /* with the payload of an allocation */
    /* Features number their own messages from these. */
    MESSAGES_OF_HEAP = 32,
    MESSAGES_OF_PLUGINS = 48,
    MESSAGES_OF_CALLS = 80,
    MESSAGES_OF_LINES = 96,
    MESSAGES_OF_COLLECTOR = 112,
};

/* A frame is one word: its kind in the top byte, and a value below. */
enum frame_kind {
    FRAME_NATIVE, /* an address inside the instruction, so a return address less one */
    FRAME_MARKER, /* enum frame_marker */
    FRAME_NAMED,  /* the id of a name_message */
    FRAME_FIRST_PLUGIN = 16,
};

enum frame_marker {
    MARKER_TRUNCATED,
    MARKER_UNWIND_FAILED,
    MARKER_UNSAMPLED_THREAD,
    MARKER_GC_MARKER,
    MARKER_GC_MARK,
    MARKER_GC_SWEEP,
    MARKER_GC_ALLOCATE,
    MARKER_PROFILER,
    MARKER_COUNT,
};

#define FRAME(kind, value) ((uint64_t)(kind) << 56 | (uint64_t)(value))
#define FRAME_KIND(frame) ((unsigned)((frame) >> 56))
#define FRAME_VALUE(frame) ((frame) & ((UINT64_C(1) << 56) - 1))

/* Whether a stack's outermost frames are among those that were cut. */
static inline bool lacks_root_end(const uint64_t *frames, uint32_t depth)
{
    return depth && frames[depth - 1] == FRAME(FRAME_MARKER, MARKER_TRUNCATED);
}

enum sample_flag {
    SAMPLE_FAILED = 1,    /* unwinding stopped short of the root */
    SAMPLE_RECOVERED = 2, /* a guess got past code without unwind tables */
    SAMPLE_CAPPED = 4,    /* MARKER_TRUNCATED stands for some of its frames */
    SAMPLE_SYSTEM = 8,    /* time spent in the kernel */
    SAMPLE_BLOCKED = 16,  /* wall time off the processor */
    SAMPLE_IN_MARK = 32,
    SAMPLE_IN_SWEEP = 64,
    SAMPLE_IN_PROFILER = 128, /* our own work, for which the innermost frame is the occasion */
    SAMPLE_OF_MARKER = 256,   /* a marker thread's time, on the stack that began the collection */
};

enum {
    UNKNOWN_CPU = 0xffff
};

struct sample_head {
    uint64_t time_ns;
    uint64_t root; /* a frame for the thunk or start routine, which a tail call may have removed */
    uint32_t thread;
    uint32_t labels;      /* the id of a labels_message, or 0 */
    uint32_t object_type; /* the id of a name_message, or 0 */
    uint32_t depth;       /* frames that follow, leaf first */
    uint32_t cpu;
    uint32_t flags;
};

struct time_payload {
    uint64_t weight_ns;
};

struct allocation_payload {
    uint64_t address;
    uint64_t size_bytes;
    uint64_t interval_bytes;
};

struct collection_payload {
    uint64_t number;
    uint64_t pause_ns; /* all that the collecting thread spent; the next four are parts of it */
    uint64_t stop_ns, mark_ns, restart_ns, sweep_ns;
    uint64_t longest_pause_ns; /* less than pause_ns when marking was incremental */
    uint64_t heap_bytes, free_bytes, unmapped_bytes;
    uint64_t allocated_bytes; /* since the previous collection */
    uint64_t reclaimed_bytes; /* by the previous collection, whose lazy sweep is now over */
};

struct definition_head {
    uint32_t serial; /* threads may race to send a definition; the recorder takes the first */
    uint32_t type;
};

struct module_message {
    uint64_t start, end, bias;
    uint32_t is_program;
    uint32_t build_id_size;
    uint8_t build_id[32];
    /* See module_marks.h. The stamp is 0 when there is a build id, or no file. */
    uint64_t headers_size, headers_hash, file_stamp;
    /* then the path */
};

struct module_gone_message {
    uint64_t start;
};

struct name_message {
    uint32_t id;
    uint32_t roles; /* enum function_role */
    uint32_t function_line, line;
    uint64_t file_bytes; /* unless it is 0, the lines are offsets into a file of this size */
    /* then the name and the file, each with its NUL */
};

struct labels_message {
    uint32_t id;
    uint32_t count;
    uint32_t base; /* an earlier set that these are added to, or 0; its own keys stay */
    /* then `count` keys and values, each with its NUL */
};

struct thread_message {
    uint64_t thread;
    char name[16];
};

enum death_cause {
    DEATH_COLLECTED,
    DEATH_FREED,
    DEATH_MOVED, /* by realloc; the second of two addresses is the new object's, or 0 */
};

struct deaths_message {
    uint64_t cause;
    /* then addresses */
};

struct malloc_death_message {
    uint64_t address, time_ns;
};

#endif

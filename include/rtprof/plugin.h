/* Host plugins: how a language runtime gets its own frames, names and types into a profile.
 *
 * A sample holds only numbers. The recorder, another process, turns them into names later, from the
 * code that was registered here. "Signal-safe" below means: no lock, no malloc, no call into the
 * runtime that might take either, and no trust in a structure that the thread may be halfway
 * through changing. docs/plugins.md is the manual. */
#ifndef RTPROF_PLUGIN_H
#define RTPROF_PLUGIN_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Frames and code. All signal-safe, and usable whether or not a recording runs. ---- */

/* A frame of the language; 0 is none. */
typedef uint64_t rtprof_frame;

enum rtprof_role {
    RTPROF_ROLE_LIBRARY = 2,  /* part of the runtime; the first screen names its caller too */
    RTPROF_ROLE_PLUMBING = 8, /* shown only with --native */
    /* The name is Lisp. A "package::" in it is shown only where it tells namesakes apart, and a
     * comment at its end, " #|1|#", never. An offset may lie in the comments before its form. */
    RTPROF_ROLE_LISP = 256
};

/* Text is copied, and cut at 1000 bytes. */
struct rtprof_procedure {
    const char *name;
    const char *file; /* may be NULL */
    uint32_t line;    /* the first one, or 0 */
    uint32_t roles;   /* a set of enum rtprof_role */
};

/* A frame that is named now. Equal procedures give the same frame. 0 when there is no more room. */
rtprof_frame rtprof_frame_named(const struct rtprof_procedure *procedure);
/* The same, for one of the procedure's lines. */
rtprof_frame rtprof_frame_on_line(const struct rtprof_procedure *procedure, uint32_t line);

/* For a runtime whose positions are bytes of the source file, counted from 0. */
struct rtprof_offsets {
    uint32_t procedure, frame;
    uint32_t file_bytes;
};

/* A frame whose lines are found later: the recorder reads the procedure's file. If that is gone or
 * has another size, the frame has no line and the report says so. */
rtprof_frame rtprof_frame_at_offset(const struct rtprof_procedure *procedure,
                                    const struct rtprof_offsets *offsets);
/* A frame that is named later, by the code that is registered at `address`. */
rtprof_frame rtprof_frame_at(uintptr_t address);

/* Names machine code or bytecode from now on, replacing whatever it overlaps. These return false
 * when the table of names is full or an argument is missing. */
bool rtprof_code_add(const void *start, size_t size, const struct rtprof_procedure *procedure);
bool rtprof_code_move(const void *old_start, const void *new_start);
bool rtprof_code_remove(const void *start);
/* The same for all the code in a 64-bit ELF image whose DWARF addresses are offsets from `image`.
 * Its debug sections are copied. Functions whose source file begins with one of `library_files`
 * (one a line; may be NULL) are RTPROF_ROLE_LIBRARY. */
bool rtprof_code_add_image(const void *image, size_t size, const char *library_files);
/* Names the anonymous function at `address` in such an image from now on. It keeps its lines. */
bool rtprof_code_name(const void *address, const char *name);
/* For a language that compiles to C: shows the function at `start`, in a loaded module, as the
 * frame `name` from now on, wherever it was inlined too. `size` serves if it has no symbol. */
bool rtprof_name_native(const void *start, size_t size, rtprof_frame name);

/* For a thunk under rtprof_run that only calls a procedure of the language. Call this inside the
 * thunk, first thing: the thread's stacks then start at `root`, also after a tail call and when
 * they are capped, and the thunk's native frames are dropped. It lasts until the thunk is left. The
 * language's frames outside the thunk are dropped in any case (see `mark_cut`), so there is no
 * depth to tell. For Guile, pass rtprof_frame_at((uintptr_t)SCM_PROGRAM_CODE(procedure)). */
void rtprof_cut_at(rtprof_frame root);

/* ---- Plugins ---- */

enum {
    RTPROF_THREAD_STATE_WORDS = 4,
    RTPROF_MAX_WALK = 1 << 19 /* the most frames of one stack that are read */
};

/* One stack, for a plugin to add its frames to. Everything is leaf first. */
struct rtprof_walk {
    pthread_t thread;          /* 0 when it is unknown */
    bool is_own_thread;        /* if not, it was blocked a moment ago and may wake at any time */
    const ucontext_t *context; /* the interrupted registers, or NULL outside a signal handler */
    uintptr_t *thread_state;   /* the plugin's own words for this thread, zero at first */
    uintptr_t cut_mark;        /* what `mark_cut` returned, or 0 */
    uintptr_t root_address;    /* given to rtprof_cut_at, or 0; register its code if that is new */

    size_t native_count;
    const uintptr_t *addresses; /* inside the current instruction, which is a call for callers */
    const uintptr_t *positions; /* each frame's stack pointer */
    bool is_whole;              /* the native frames reach the root or the cut */

    /* The plugin fills in the rest. */
    bool *is_plumbing; /* for each native frame */
    size_t capacity, count;
    rtprof_frame *frames;
    /* For each frame, the index of the native frame that runs it; it appears as that one's callee.
     * These must not decrease. `native_count` is outside them all. */
    uint32_t *runners;
    bool is_capped;  /* there were more than `capacity`; `walk` may be called again with more */
    bool has_failed; /* the outer frames could not be read */

    /* Given to the plugin. Once `count` is above this the stack will be folded, so a round of a
     * recursion that repeats the one before may be left out. */
    size_t fold_from;
    uint32_t labels; /* for rtprof_walk_label alone */
};

/* Puts key=value on this sample, unless its thread has a label with that key. Signal-safe. */
void rtprof_walk_label(struct rtprof_walk *walk, const char *key, const char *value);

/* One step of the native unwinder. */
struct rtprof_step {
    uintptr_t pc, sp, bp;
    uintptr_t stack_end; /* from sp up to here may be read */
};

/* Every call is optional, and all must be signal-safe. */
struct rtprof_plugin {
    size_t size; /* sizeof(struct rtprof_plugin) */
    const char *name;
    /* A recording starts. */
    void (*start)(void);
    void (*walk)(struct rtprof_walk *walk);
    /* For machine code in no module: if it is the runtime's, sets the caller's registers (pc is the
     * return address) and returns true. Without this the unwinder guesses. */
    bool (*step)(struct rtprof_step *step);
    /* The calling thread is about to enter a thunk under statprof, gcprof or rtprof_run. Returns
     * what `walk` needs to leave out the frames that exist now, such as their depth. */
    uintptr_t (*mark_cut)(void);
    /* The type of an object, or NULL. For a sampled one it is asked some time after the allocation,
     * when the object has most likely been filled in and before it can be collected; `size` may
     * then be the one asked for, not the rounded one. A snapshot asks about every object. A type
     * whose name is unknown is "?" and a number: reports call it after the code that allocates it.
     */
    const char *(*object_type)(const void *object, size_t size);
    /* If this heap object gives a name to another, as a module's variable does: writes the name
     * with its NUL, sets `*named` and returns true. Runs in the child that takes a
     * heap snapshot. */
    bool (*name_object)(const void *object, size_t size, char *name, size_t capacity,
                        const void **named);
    /* After `walk`, for a stack that stays capped, as at RTPROF_MAX_WALK: adds the outermost frames
     * only. The native ones reach the root or the cut, but may lack their leaf end. Here
     * `is_capped` says that the plugin has left out inner frames that those run. */
    void (*walk_root_end)(struct rtprof_walk *walk);
    /* Runs once in the child that takes a heap snapshot, before `object_type` is asked. Only here
     * may the rtprof_heap_ functions below be called. */
    void (*describe_heap)(void);
    /* The last recording has stopped. Not called at exit, or in a forked child. */
    void (*stop)(void);
    /* While a recording runs and the collector has stopped the world. The first comes for each
     * thread, with what `walk` gets, before the runtime's mark procedures may clear dead words of
     * its stack. At the second, whatever is not marked is about to be freed. */
    void (*before_marking)(pthread_t thread, uintptr_t *thread_state);
    void (*after_marking)(void);
};

/* Adds a plugin for good; the struct is copied. False when it has no name, or there are
 * too many. */
bool rtprof_plugin_add(const struct rtprof_plugin *plugin);

/* What a plugin's shared object defines. It runs once, with no lock held and maybe before the
 * runtime has started. Returns NULL, or a sentence for the report on why it added no plugin. */
const char *rtprof_plugin_init(void);

/* ---- Types and holders. All signal-safe. ---- */

enum rtprof_object_kind {
    RTPROF_KIND_ATOMIC, /* has no pointers, and is not cleared */
    RTPROF_KIND_NORMAL,
    RTPROF_KIND_UNCOLLECTABLE
};

struct rtprof_object {
    const void *start;
    size_t size; /* as the collector rounded it */
    int kind;    /* enum rtprof_object_kind, or a later one of the collector's */
};

/* The heap object that `address` points at or into, all of which may be read. It makes no system
 * call. A snapshot knows only live objects; elsewhere a free one may be found. */
bool rtprof_object_find(const void *address, struct rtprof_object *object);
/* A copy that never changes, as what `object_type` returns must not. Equal texts give the same one.
 * It is cut at 255 bytes. NULL when there is no more room. */
const char *rtprof_keep_text(const char *text);

/* What keeps objects alive, in the language's words: {"special variable", "*LOG*"}. The texts are
 * copied. Holders that agree in all three members are one. */
struct rtprof_holder {
    const char *kind;
    const char *name;
    const void *identity; /* sets namesakes apart; may be NULL */
};

/* Zeroed memory that the collector does not scan, and that needs no freeing. Never NULL. */
void *rtprof_heap_scratch(size_t size);
/* Calls `visit` for each live object, by address. */
void rtprof_heap_each(void (*visit)(const struct rtprof_object *object));
/* For an object whose owner knows best what it is, such as the storage of an array. The first type
 * given counts, and `object_type` is not asked. Reports call an object whose type is NULL the data
 * of the typed one that holds it. */
void rtprof_heap_set_type(const void *object, const char *type);
/* The pointer in the word at `slot` is the holder's, rather than that of the object or the root in
 * which it lies. The first holder given counts. */
void rtprof_heap_name_slot(const void *slot, const struct rtprof_holder *holder);
/* The object is the holder's alone, whatever else refers to it. */
void rtprof_heap_name_object(const void *object, const struct rtprof_holder *holder);
/* The stack from `parked->sp` to `parked->stack_end`, which the runtime gives to the collector, is
 * the holder's: {"fiber", "worker"}. It is unwound from `parked`, whose pc is a return address, or
 * 0 if unknown. Reports count such stacks by holder and by where they wait. */
void rtprof_heap_name_stack(const struct rtprof_step *parked, const struct rtprof_holder *holder);

/* A slot that may well be all that keeps its target, as a thunk's is for an environment. */
struct rtprof_suspect {
    const void *slot;     /* in the object */
    const void *identity; /* of its holder */
};

typedef bool rtprof_suspect_finder(const struct rtprof_object *object,
                                   struct rtprof_suspect *suspect);

/* Like rtprof_heap_name_slot, but only for the outermost suspects whose targets nothing else leads
 * to. Of several with one target, the first stands for all. */
void rtprof_heap_name_suspects(rtprof_suspect_finder *find,
                               struct rtprof_holder (*describe)(const void *identity));

/* ---- Other help ---- */

/* The first definition of a symbol in any loaded module, or NULL. Not signal-safe. */
void *rtprof_find_symbol(const char *name);

struct rtprof_symbol {
    const char *name; /* as the linker knows it; under 1024 bytes */
    void *address;    /* NULL when it was not found, or is thread-local */
    size_t size;
};

/* Fills in symbols of the module that holds the address `module`, or of the program if that is
 * NULL, and returns how many it found. Those that are not exported are sought in .symtab or a debug
 * file, by the recorder; so it waits, and is for rtprof_plugin_init or `start`. */
size_t rtprof_find_symbols(const void *module, struct rtprof_symbol *symbols, size_t count);

/* Whether the page of `address` can be read. Signal-safe; costs a system call. */
bool rtprof_is_readable(uintptr_t address);
/* Copies memory that another thread may unmap at any moment, even just after that check. False when
 * some of it is gone. For a `walk` that is not on its own thread; costs a system call. */
bool rtprof_copy_memory(void *to, const void *from, size_t size);
/* Puts a sentence in the report of every running recording. Signal-safe. */
void rtprof_warn(const char *text);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

/* Part of rtprof.h: labels and annotations, which say what a thread is working on.
 *
 * Both belong to the calling thread and work whether or not a profile is being recorded. Text is
 * copied, once for each distinct value. These functions keep errno, never allocate from the
 * collector, and return an enum rtprof_status without setting rtprof_error_message.
 * docs/wall-time-and-labels.md is the manual. */
#ifndef RTPROF_CONTEXT_H
#define RTPROF_CONTEXT_H

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define RTPROF_MAX_LABELS 16       /* on one thread at a time */
#define RTPROF_MAX_LABEL_BYTES 255 /* in a key, a value or an annotation's name */
#define RTPROF_MAX_ANNOTATIONS 64  /* open on one thread at a time */

/* ---- Labels: for rt-report --label KEY=VALUE and --by KEY ---- */

/* Puts key=value on the thread's samples from now on. A NULL value removes the key.
 * RTPROF_ERROR_ARGUMENT: the key is empty or holds '=', or a limit above is passed.
 * RTPROF_ERROR_SYSTEM: there is no room for more distinct labels. */
int rtprof_label_set(const char *key, const char *value);

/* Removes one key, or with NULL every key. */
int rtprof_label_clear(const char *key);

/* The key's value, valid for the life of the process, or NULL. */
const char *rtprof_label_get(const char *key);

/* ---- Annotations: names that appear in stacks as frames ---- */

/* Calls `function` with a frame named `name` above it, and returns its value. The function runs
 * even if the name is refused, and may leave by longjmp or an exception. */
void *rtprof_annotate(const char *name, void *(*function)(void *), void *argument);

/* Between these two, a frame named `name` stands below the calling function. They nest, and both
 * must be called from the same function. An annotation ends by itself when that function is left,
 * by return, longjmp or an exception. Ending gives RTPROF_ERROR_STATE when none is open. */
#define rtprof_annotation_begin(name)                                                              \
    rtprof_annotation_begin_in(name, __builtin_frame_address(0), __builtin_return_address(0))
#define rtprof_annotation_end() rtprof_annotation_end_in(__builtin_frame_address(0))

/* What the macros call. */
int rtprof_annotation_begin_in(const char *name, const void *frame, const void *return_address);
int rtprof_annotation_end_in(const void *frame);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

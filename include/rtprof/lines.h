/* Exact instruction counts per source line, for language runtimes. Include <rtprof.h>, not this.
 *
 * Counts are kept while a recording has RTPROF_CALLS_LINES or RTPROF_CALLS_COUNT set, and
 * `rt-report lines` shows them. docs/lines.md is the manual. */
#ifndef RTPROF_LINES_H
#define RTPROF_LINES_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Whether a running recording asked for line counts (RTPROF_CALLS_LINES). A runtime whose
 * per-instruction hook is costly turns it on only then. */
int rtprof_lines_wanted(void);

/* An id for line `line` of `file`, inside `function`, which starts at `function_line` (0 when that
 * is unknown). Give the function the name, file and line that its frames have, so that its counts
 * and its samples meet. The text is copied; `file` may be NULL.
 *
 * Each call makes a new id, so keep it: it lasts as long as the process and holds in forked
 * children. No recording need be running. Returns 0 when there is no room for more. */
uint32_t rtprof_line_define(const char *function, const char *file, uint32_t function_line,
                            uint32_t line);

/* Adds to the instructions executed on a line. It takes no lock, and any thread may call it. It
 * does nothing for id 0, or while no recording keeps counts. */
void rtprof_line_count(uint32_t id, uint64_t instructions);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

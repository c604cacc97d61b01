/* Opens files whose paths come from a profiled process or a profile. When root records another
 * user's process, that user chooses the paths, so they are opened with that user's rights. */
#ifndef SYMBOLS_FILE_ACCESS_H
#define SYMBOLS_FILE_ACCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* From now on, the rights are those of this process. It does nothing unless we are root. */
void file_access_limit_to(pid_t pid);

/* Around a call that opens such paths by itself, which must be left out after false. They act on
 * the calling thread, always come in pairs, and do not nest. */
bool file_access_lower(void);
void file_access_restore(void);

/* Both give -1 for anything but a regular file. The second keeps our own rights, and is for a path
 * that our user or the kernel chose. */
int open_regular_file(const char *path);
int open_trusted_file(const char *path);

#endif

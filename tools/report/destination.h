/* Where a report goes. A file is replaced only by a whole report, a terminal gets no binary format,
 * and a reader that has gone away is no error. */
#ifndef TOOLS_REPORT_DESTINATION_H
#define TOOLS_REPORT_DESTINATION_H

#include "reports/common/report.h"

/* Sets the report's stream, width and colour. One destination is open at a time. */
bool destination_open(struct report *report);
/* Whether the stream is a new file, which nobody sees until it is closed. */
bool destination_is_staged(void);
/* Puts the report in place if it `is_whole`, and returns whether all went well. */
bool destination_close(struct report *report, bool is_whole);

bool terminal_takes_escapes(int fd);
/* 0 when `fd` is not a terminal. */
size_t terminal_columns(int fd);

#endif

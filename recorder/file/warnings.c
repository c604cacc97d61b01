#include "recorder/file/warnings.h"

#include <stdarg.h>
#include <stdio.h>

void recorder_warn(struct recorder *recorder, const char *format, ...)
{
    enum {
        MAX_WARNINGS = 100
    };
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (recorder->warnings_written.count >= MAX_WARNINGS)
        return;
    uint32_t id = catalog_text(&recorder->catalog, text);
    if (map_get(&recorder->warnings_written, id) || !map_put(&recorder->warnings_written, id, 1))
        return;
    write_record(&recorder->writer, RECORD_WARNING, 1);
    write_text(&recorder->writer, text);
}

#include "recorder/features/gc_warnings.h"

#include "protocol/gc_warnings.h"
#include "recorder/image/samples.h"

static bool on_message(struct image *image, const struct message *message)
{
    struct parsed_sample sample;
    if (message->type != MESSAGE_GC_WARNING)
        return false;
    if (!sample_accept(image, message, sizeof(struct gc_warning_payload), &sample))
        return true;
    struct gc_warning_payload warning = *(const struct gc_warning_payload *)sample.payload;
    warning.format[sizeof warning.format - 1] = '\0';
    /* The file's text has no control characters, and would spell these out. */
    for (char *at = warning.format; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    sample_write_start(image, RECORD_GC_WARNING, &sample, 2);
    write_text(&image->recorder->writer, warning.format);
    write_uint(&image->recorder->writer, warning.argument);
    return true;
}

const struct recorder_extension gc_warning_recorder = {.on_message = on_message};

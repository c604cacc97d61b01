/* A recording of a process that was already running. rt-record is itself the recorder. */
#ifndef TOOLS_RECORD_ATTACHED_H
#define TOOLS_RECORD_ATTACHED_H

#include "tools/attach/visit.h"
#include "tools/record/program.h"
#include "tools/record/rotation.h"

struct attached {
    struct record_options options;
    char command[CHANNEL_TEXT_SIZE];
    struct visit visit;
    char socket_name[CHANNEL_NAME_SIZE];
    struct output_file output;
    struct recorder recorder;
    struct server server;
    struct rotation rotation;
    struct program program;
};

/* `options` must be set, and the visit's target found. It must not move afterwards. A failure
 * leaves the process and the output as they were. */
bool attached_begin(struct attached *attached, struct error *error);
/* Leaves the process, and ends the file. */
bool attached_end(struct attached *attached, struct error *error);
/* The cargo of every visit. Free it in either case. */
bool attached_load_cargo(struct cargo *cargo, const struct record_options *options,
                         struct error *error);

/* All of rt-record -p. */
bool record_running_process(const struct record_options *options, struct error *error);

#endif

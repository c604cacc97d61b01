/* One recording by rt-record, from the checks before the program starts to its last daemon. */
#ifndef TOOLS_RECORD_SESSION_H
#define TOOLS_RECORD_SESSION_H

#include "recorder/server.h"
#include "tools/record/messages.h"
#include "tools/record/program.h"
#include "tools/record/rotation.h"

struct session {
    struct server server; /* first, so that its callback finds the rest */
    struct record_options options;
    char command[CHANNEL_TEXT_SIZE];
    char socket_name[CHANNEL_NAME_SIZE];
    struct output_file output;
    struct recorder recorder;
    struct rotation rotation;
    struct program program;
    struct messages messages;
    /* Of the first process, which waits on `connection` for the answer; that is -1 for none. */
    struct request request;
    int connection;
    struct outcome outcome;
    bool has_told_obstacle;
    bool is_concluded;
    bool may_have_daemons;
    bool is_whole;          /* no process was left when the file was last ended */
    uint64_t images_at_end; /* how many had been seen by then */
};

/* Does all that can fail, in the process that will become the program. `options` must be set. */
bool session_prepare(struct session *session, struct error *error);
/* The whole life of the detached recorder. */
void session_run(void *session);

#endif

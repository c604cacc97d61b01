#include "tools/record/snapshot_request.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/channel.h"
#include "protocol/ring.h"

enum {
    PATIENCE_SECONDS = 10
};

/* A ring's name holds its recorder's. Servers overwrite their environment, but not that. Of
 * two rings the last is taken, which was mapped first: rt-record's, and not the API's. */
static bool find_recorder(pid_t pid, char recorder[CHANNEL_NAME_SIZE], struct error *error)
{
    static const char marker[] = "/memfd:" RING_NAME_PREFIX;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (!maps && errno == ENOENT)
        return FAIL(error, "there is no process %d; give the id of the recorded program", pid);
    if (!maps)
        return FAIL(error, "cannot look at process %d: %s; run this as its user", pid,
                    strerror(errno));
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        const char *name = strstr(line, marker);
        if (!name)
            continue;
        name += strlen(marker);
        snprintf(recorder, CHANNEL_NAME_SIZE, "%.*s", (int)strcspn(name, " \n"), name);
    }
    free(line);
    fclose(maps);
    return *recorder ||
           FAIL(error, "process %d is not being recorded; start it under rt-record", pid);
}

static bool ask(const char *recorder, pid_t pid, struct error *error)
{
    struct request request = {.type = REQUEST_SNAPSHOT_WANTED, .values = {(uint64_t)pid}};
    struct reply reply;
    if (channel_send(recorder, &request, NULL, 0, &reply, PATIENCE_SECONDS * 1000))
        return !*reply.text || FAIL(error, "no snapshot of process %d: %s", pid, reply.text);
    if (errno == ETIMEDOUT)
        return FAIL(error,
                    "no snapshot of process %d within %d s: it is idle, or its heap is very large. "
                    "The request stands, and is met when it next allocates; give it some work",
                    pid, PATIENCE_SECONDS);
    return FAIL(error, "cannot reach the recorder of process %d: %s; record it anew", pid,
                strerror(errno));
}

bool request_snapshot(pid_t pid, bool quiet, struct error *error)
{
    char recorder[CHANNEL_NAME_SIZE] = "";
    if (!find_recorder(pid, recorder, error) || !ask(recorder, pid, error))
        return false;
    if (!quiet)
        fprintf(stderr,
                "rt-record: the profile of process %d has a snapshot; next: rt-report why\n", pid);
    return true;
}

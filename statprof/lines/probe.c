#include "statprof/lines/probe.h"

#include <unistd.h>

#include "protocol/sealed_memory.h"
#include "runtime/handler/send.h"
#include "statprof/lines/handler/count_lines.h"

enum {
    REPLY_TIMEOUT_MS = 5000
};

static struct {
    struct line_counts *table;
    uint32_t serial; /* of the recording whose recorder has it */
} shared[RECORDING_SLOTS];

static bool map_table(struct line_counts **table, int fd)
{
    struct line_counts *memory = sealed_memory_map(fd, sizeof *memory, *table);
    if (memory)
        *table = memory;
    return memory != NULL;
}

/* It waits for the answer, or a short-lived process could end before the recorder has the table. */
static bool share_table(const struct recording *recording)
{
    struct request request = {.type = REQUEST_LINE_COUNTS};
    struct reply reply = {""};
    if (!line_counting.blocks)
        line_counting.blocks = agent_map(BLOCK_COUNTERS * sizeof *line_counting.blocks);
    int fd = line_counting.blocks ? sealed_memory_create("rtprof-lines", sizeof(struct line_counts))
                                  : -1;
    bool ok = fd >= 0 && map_table(&shared[recording->slot].table, fd) &&
              channel_send(recording->recorder, &request, &fd, 1, &reply, REPLY_TIMEOUT_MS) &&
              !*reply.text;
    if (fd >= 0)
        close(fd);
    return ok;
}

static void start(struct recording *recording)
{
    if (!settings_count_lines(&recording->settings))
        return;
    if (shared[recording->slot].serial != recording->serial && !share_table(recording)) {
        agent_warn("Lines are not counted: their table could not be shared with the recorder; "
                   "check `ulimit -f`, `-v` and `-n`.");
        return;
    }
    shared[recording->slot].serial = recording->serial;
    line_counting.tables[recording->slot] = shared[recording->slot].table;
    line_counting_announce();
}

static void stop(struct recording *recording)
{
    line_counting_announce();
    line_counting.tables[recording->slot] = NULL;
}

static void forked(void)
{
    EACH_RECORDING(recording)
        line_counting.tables[recording->slot] = NULL;
}

const struct probe lines_probe = {.start = start,
                                  .stop = stop,
                                  .forked = forked,
                                  .module_unloaded = line_counting_retire_unloaded};

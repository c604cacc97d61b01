/* Gives each recording that counts lines a table in shared memory. Nothing here allocates, since it
 * also runs in a freshly forked child. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "statprof/handler/count_lines.h"

enum {
    REPLY_TIMEOUT_MS = 5000
};

static struct {
    struct line_counts *table;
    uint32_t serial; /* of the recording whose recorder has it */
} shared[RECORDING_SLOTS];

/* Passing `ulimit -f` would kill the host with SIGXFSZ. */
static int open_table(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(struct line_counts))
        return -1;
    int fd = memfd_create("rtprof-lines", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || (ftruncate(fd, sizeof(struct line_counts)) == 0 &&
                   fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0))
        return fd;
    close(fd);
    return -1;
}

/* Over the previous one, where a slow thread may still be counting. */
static bool map_table(struct line_counts **table, int fd)
{
    void *memory = mmap(*table, sizeof **table, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (*table ? MAP_FIXED : 0), fd, 0);
    if (memory != MAP_FAILED)
        *table = memory;
    return memory != MAP_FAILED;
}

/* It waits for the answer, or a short-lived process could end before the recorder has the table. */
static bool share_table(const struct recording *recording)
{
    struct request request = {.type = REQUEST_LINE_COUNTS};
    struct reply reply = {""};
    if (!line_counting.blocks)
        line_counting.blocks = agent_map(BLOCK_COUNTERS * sizeof *line_counting.blocks);
    int fd = line_counting.blocks ? open_table() : -1;
    bool ok = fd >= 0 && map_table(&shared[recording->slot].table, fd) &&
              channel_send(recording->recorder, &request, &fd, 1, &reply, REPLY_TIMEOUT_MS) &&
              !*reply.problem;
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

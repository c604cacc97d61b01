#include "tools/attach/recorded.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/attach/sockets.h"

/* 0 when it cannot be read. */
static uint32_t header_word(const struct target *target, const struct recorded *recorded,
                            size_t offset)
{
    uint32_t word = 0;
    target_read(target, recorded->ring_address + offset, &word, sizeof word);
    return word;
}

#define HEADER_WORD(member) header_word(target, recorded, offsetof(struct ring_header, member))

int recorded_connect(const struct target *target, const struct recorded *recorded,
                     struct error *error)
{
    int fd = sockets_make(target, 0, error);
    if (fd < 0 || channel_connect(fd, recorded->recorder))
        return fd;
    int failure = errno;
    error_format(error, "its recorder cannot be reached: %s; try again", strerror(failure));
    close(fd);
    errno = failure;
    return -1;
}

static bool is_going_on(const struct target *target, const struct recorded *recorded)
{
    struct error error;
    if (HEADER_WORD(wants_no_more))
        return false;
    int fd = recorded_connect(target, recorded, &error);
    if (fd >= 0)
        close(fd);
    return fd >= 0 || errno != ECONNREFUSED;
}

/* A ring's name holds its recorder's. Servers overwrite their environment, but not that. Of
 * two rings the last is taken, which was mapped first: rt-record's, and not the API's. */
bool recorded_find(const struct target *target, struct recorded *recorded)
{
    static const char marker[] = "/memfd:" RING_NAME_PREFIX;
    FILE *maps = target_open_maps(target);
    char *line = NULL;
    *recorded = (struct recorded){0};
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        const char *name = strstr(line, marker);
        if (!name)
            continue;
        struct recorded found = {.ring_address = strtoull(line, NULL, 16)};
        name += strlen(marker);
        snprintf(found.recorder, CHANNEL_NAME_SIZE, "%.*s", (int)strcspn(name, " \n"), name);
        if (is_going_on(target, &found))
            *recorded = found;
    }
    free(line);
    if (maps)
        fclose(maps);
    return recorded->ring_address != 0;
}

bool recorded_owes_snapshot(const struct target *target, const struct recorded *recorded)
{
    return HEADER_WORD(snapshots_wanted) != HEADER_WORD(snapshots_begun);
}

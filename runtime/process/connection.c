#include "runtime/process/connection.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/arguments.h"
#include "protocol/sealed_memory.h"
#include "runtime/handler/state.h"

/* Once for each program, since it looks at the files that are named. A forked child must not: it
 * may be the very server of a file system that its parent has just mounted there. */
static const char *command_line(bool keeps_all)
{
    static char texts[2][CHANNEL_TEXT_SIZE];
    if (!*texts[keeps_all])
        arguments_describe_process(getpid(), keeps_all, texts[keeps_all], CHANNEL_TEXT_SIZE);
    return texts[keeps_all];
}

static bool say_hello(const struct recording *recording, int ring_fd)
{
    struct request request = {.type = REQUEST_HELLO, .values = {(uint64_t)getppid()}};
    stpcpy(request.text, command_line(recording->settings.keep_arguments));
    int fds[] = {ring_fd, (int)syscall(SYS_pidfd_open, getpid(), 0)};
    bool sent = channel_send(recording->recorder, &request, fds, fds[1] < 0 ? 1 : 2, NULL, 0);
    int saved = errno;
    if (fds[1] >= 0)
        close(fds[1]);
    errno = saved;
    return sent;
}

static uint64_t allowed_capacity(uint64_t wanted)
{
    while (wanted > RING_MIN_BYTES && RING_HEADER_BYTES + wanted > sealed_memory_limit())
        wanted /= 2;
    return wanted;
}

bool connection_open(struct recording *recording, struct error *error)
{
    static uint32_t rings_made;
    recording->ring = (struct ring){.capacity = allowed_capacity(recording->settings.ring_bytes)};
    /* The name shows in /proc/PID/maps, where `rt-record --snapshot` looks for the recorder. */
    char name[sizeof RING_NAME_PREFIX + CHANNEL_NAME_SIZE];
    stpcpy(stpcpy(name, RING_NAME_PREFIX), recording->recorder);
    size_t size = RING_HEADER_BYTES + recording->ring.capacity;
    int fd = sealed_memory_create(name, size);
    recording->ring.header = fd >= 0 ? sealed_memory_map(fd, size, NULL) : NULL;
    bool ok = recording->ring.header ||
              FAIL(error, "cannot make the ring in shared memory: %s", strerrordesc_np(errno));
    ok = ok && (say_hello(recording, fd) ||
                FAIL(error, "cannot reach the recorder: %s", strerrordesc_np(errno)));
    if (fd >= 0)
        close(fd);
    if (!ok) {
        connection_close(recording);
        return false;
    }
    recording->serial = ++rings_made;
    recording->definitions_sent = 0;
    recording->recorder_is_slow = recording->knows_log_is_full = false;
    return true;
}

void connection_close(struct recording *recording)
{
    recording->serial = 0;
    /* A thread that is still inside keeps the mapping alive: better a leak than a fault. */
    if (recording->ring.header && recording->writers == 0)
        munmap(recording->ring.header, RING_HEADER_BYTES + recording->ring.capacity);
}

/* Makes a recording's ring and hands it to the recorder. No descriptor stays open in the host, and
 * nothing allocates, since this also runs in a freshly forked child. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/agent.h"

static bool say_hello(const struct recording *recording, int ring_fd)
{
    struct request request = {.type = REQUEST_HELLO, .values = {(uint64_t)getppid()}};
    channel_read_command_line(getpid(), request.text, sizeof request.text);
    int fds[] = {ring_fd, (int)syscall(SYS_pidfd_open, getpid(), 0)};
    bool sent = channel_send(recording->recorder, &request, fds, fds[1] < 0 ? 1 : 2, NULL, 0);
    int saved = errno;
    if (fds[1] >= 0)
        close(fds[1]);
    errno = saved;
    return sent;
}

/* A ring counts against `ulimit -f`, and passing that would kill the host with SIGXFSZ. */
static uint64_t allowed_capacity(uint64_t wanted)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
        while (wanted && RING_HEADER_BYTES + wanted > limit.rlim_cur)
            wanted /= 2;
    return wanted;
}

/* The seals keep the host from shrinking the ring under the recorder. */
static bool map_ring(struct ring *ring, int fd)
{
    size_t size = RING_HEADER_BYTES + ring->capacity;
    errno = EFBIG;
    if (ring->capacity < RING_MIN_BYTES || ftruncate(fd, (off_t)size) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return false;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ring->header = memory == MAP_FAILED ? NULL : memory;
    return ring->header != NULL;
}

bool connection_open(struct recording *recording, struct error *error)
{
    static uint32_t rings_made;
    recording->ring = (struct ring){.capacity = allowed_capacity(recording->settings.ring_bytes)};
    /* The name shows in /proc/PID/maps, where `rt-record --snapshot` looks for the recorder. */
    char name[sizeof RING_NAME_PREFIX + CHANNEL_NAME_SIZE];
    stpcpy(stpcpy(name, RING_NAME_PREFIX), recording->recorder);
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool ok = (fd >= 0 && map_ring(&recording->ring, fd)) ||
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
    recording->recorder_is_slow = false;
    return true;
}

void connection_close(struct recording *recording)
{
    /* A thread that is still inside keeps the mapping alive: better a leak than a fault. */
    if (recording->ring.header && recording->writers == 0)
        munmap(recording->ring.header, RING_HEADER_BYTES + recording->ring.capacity);
    recording->serial = 0;
}

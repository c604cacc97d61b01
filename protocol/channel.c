#include "protocol/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/common.h"

#define NAME_PREFIX "rtprof-"

/* Only a recorder that is stopped, with its backlog full, makes a connection wait this long. */
static const struct timeval connect_timeout = {.tv_usec = 200000};

socklen_t channel_address(struct sockaddr_un *address, const char *name)
{
    size_t length = strnlen(name, CHANNEL_NAME_SIZE);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static void close_keeping_errno(int fd)
{
    int saved = errno;
    close(fd);
    errno = saved;
}

bool channel_listen_on(int fd, uid_t user, char name[CHANNEL_NAME_SIZE])
{
    uint64_t random;
    struct sockaddr_un address;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = mix_bits(monotonic_ns() ^ (uint64_t)getpid() << 40);
    snprintf(name, CHANNEL_NAME_SIZE, NAME_PREFIX "%u-%016" PRIx64, user, random);
    socklen_t length = channel_address(&address, name);
    return bind(fd, (struct sockaddr *)&address, length) == 0 && listen(fd, SOMAXCONN) == 0;
}

int channel_listen(char name[CHANNEL_NAME_SIZE])
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || channel_listen_on(fd, geteuid(), name))
        return fd;
    close_keeping_errno(fd);
    return -1;
}

/* Once a recorder has gone, anyone can take its name. */
static bool listener_is_trusted(int fd, const char *name)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    if (peer.uid == geteuid() || peer.uid == strtoul(name + strlen(NAME_PREFIX), NULL, 10))
        return true;
    errno = EPERM;
    return false;
}

bool channel_connect(int fd, const char *name)
{
    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0) {
        errno = EINVAL;
        return false;
    }
    struct sockaddr_un address;
    socklen_t length = channel_address(&address, name);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &connect_timeout, sizeof connect_timeout);
    return TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, length)) == 0 &&
           listener_is_trusted(fd, name);
}

bool channel_send_on(int fd, struct request *request, const int *fds, int fd_count)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))] = {0};
    struct iovec body = {request, sizeof *request};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
    if (fd_count > 0) {
        size_t size = (size_t)fd_count * sizeof(int);
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *rights = (struct cmsghdr *)control;
        *rights = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), fds, size);
    }
    request->protocol = CHANNEL_PROTOCOL;
    request->time_ns = monotonic_ns();
    /* A user may have only `ulimit -n` descriptors under way, until the recorder takes some. */
    while (TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL)) < 0) {
        if (errno != ETOOMANYREFS ||
            monotonic_ns() - request->time_ns > timeval_ns(connect_timeout))
            return false;
        poll(NULL, 0, 1);
    }
    return true;
}

static bool await_reply(int fd, struct reply *reply, int timeout_ms)
{
    uint64_t deadline_ns = monotonic_ns() + (uint64_t)timeout_ms * NS_PER_MS;
    struct pollfd waiting = {.fd = fd, .events = POLLIN};
    int ready;
    do
        ready = poll(&waiting, 1, (int)(excess(deadline_ns, monotonic_ns()) / NS_PER_MS));
    while (ready < 0 && errno == EINTR);
    if (ready <= 0 || recv(fd, reply, sizeof *reply, MSG_DONTWAIT) != sizeof *reply) {
        errno = ready == 0 ? ETIMEDOUT : ECONNRESET;
        return false;
    }
    reply->text[sizeof reply->text - 1] = '\0';
    return true;
}

bool channel_send(const char *name, struct request *request, const int *fds, int fd_count,
                  struct reply *reply, int reply_timeout_ms)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool ok = channel_connect(fd, name) && channel_send_on(fd, request, fds, fd_count) &&
              (!reply || await_reply(fd, reply, reply_timeout_ms));
    close_keeping_errno(fd);
    return ok;
}

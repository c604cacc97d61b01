#include "agent/visit_snapshot.h"

#include <link.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/recordings.h"
#include "gcprof/binding/collector.h"
#include "gcprof/heap/copy.h"
#include "gcprof/heap/snapshot.h"

enum {
    MAX_THREADS = 1 << 16,
    /* The program's allocations wait meanwhile. */
    PATIENCE_MS = 2000,
};

struct exchange {
    int link;
    const char *problem;
    bool is_copy;
    size_t count;
    struct stopped_thread threads[MAX_THREADS];
};

static int copy_when_told(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)module, (void)size;
    struct exchange *exchange = argument;
    struct visit_message message = {.type = VISIT_ANSWER};
    visit_send(exchange->link, &message);
    while (poll(&(struct pollfd){exchange->link, POLLIN, 0}, 1, PATIENCE_MS) > 0 &&
           recv(exchange->link, &message, sizeof message, 0) == sizeof message &&
           message.type == VISIT_THREAD && exchange->count < MAX_THREADS)
        exchange->threads[exchange->count++] = message.thread;
    if (message.type == VISIT_COPY)
        exchange->is_copy = heap_copy_if_asked();
    else if (message.type == VISIT_CANCEL)
        exchange->problem = NULL;
    else
        exchange->problem = "its threads could not be stopped in time; try again";
    return 1;
}

/* dl_iterate_phdr is here for its lock, which the collector will need in the copy. */
static void *hold_loader(void *exchange)
{
    dl_iterate_phdr(copy_when_told, exchange);
    return NULL;
}

const char *visit_snapshot_take(int link)
{
    struct exchange *exchange = agent_map(sizeof *exchange);
    if (!exchange)
        return "it has no memory to spare; raise its `ulimit -v`";
    exchange->link = link;
    exchange->problem = "";
    forks_hold();
    collector_with_lock(hold_loader, exchange);
    forks_allow();
    if (exchange->is_copy) {
        close(link);
        heap_copy_collect(exchange->threads, exchange->count);
    }
    const char *problem = exchange->problem;
    munmap(exchange, sizeof *exchange);
    return problem;
}

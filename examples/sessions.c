/* A chat server with a leak: docs/finding-leaks.md tracks it down. Build with -DFIXED to mend it.
 *
 *     cc -g -O1 examples/sessions.c -o sessions -lgc
 */
#include <gc.h>
#include <stdio.h>

enum {
    MAX_OPEN = 100,
    VISITORS = 20000,
    HISTORY_BYTES = 2000,
};

struct session {
    int id;
    char *history;
};

/* Whom to tell when the server shuts down. */
struct listener {
    struct listener *next;
    struct session *session;
};

static struct session *open_sessions[MAX_OPEN];
static struct listener *listeners;

static void subscribe(struct session *session)
{
    struct listener *listener = GC_MALLOC(sizeof *listener);
    *listener = (struct listener){listeners, session};
    listeners = listener;
}

static char *new_history(int id)
{
    char *history = GC_MALLOC_ATOMIC(HISTORY_BYTES);
    snprintf(history, HISTORY_BYTES, "visitor %d joined", id);
    return history;
}

static void open_session(int id)
{
    struct session *session = GC_MALLOC(sizeof *session);
    *session = (struct session){id, new_history(id)};
    subscribe(session);
    open_sessions[id % MAX_OPEN] = session;
}

static void close_session(struct session *session)
{
    open_sessions[session->id % MAX_OPEN] = NULL;
#ifdef FIXED
    struct listener **link = &listeners;
    while ((*link)->session != session)
        link = &(*link)->next;
    *link = (*link)->next;
#endif
}

int main(void)
{
    GC_INIT();
    for (int id = 0; id < VISITORS; id++) {
        if (open_sessions[id % MAX_OPEN])
            close_session(open_sessions[id % MAX_OPEN]);
        open_session(id);
    }
    printf("served %d visitors\n", VISITORS);
    return 0;
}

#include "runtime/handler/thread.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/handler/send.h"

THREAD_LOCAL struct thread *thread_self;
THREAD_LOCAL bool thread_has_ended;

static size_t state_bytes = sizeof(struct thread); /* with the slots */

void thread_slot_add(struct thread_slot *slot)
{
    slot->offset = round_up(state_bytes, _Alignof(max_align_t));
    state_bytes = slot->offset + slot->bytes;
}

struct thread *thread_map(void)
{
    struct thread_memory *memory = agent_map(offsetof(struct thread_memory, thread) + state_bytes);
    if (!memory)
        return NULL;
    mprotect(memory->guard, sizeof memory->guard, PROT_NONE);
    return &memory->thread;
}

/* Also for a thread that was running before the agent started. */
struct thread *thread_find_self(void)
{
    if (thread_self || thread_has_ended)
        return thread_self;
    pid_t tid = gettid();
    EACH_THREAD(thread) {
        if (thread->tid == tid) {
            thread->bounds = stack_bounds_guess(tid == getpid());
            thread_self = thread;
        }
    }
    return thread_self;
}

static void read_own_name(struct thread *thread)
{
    char name[sizeof thread->name] = {0};
    if (prctl(PR_GET_NAME, name) != 0 || memcmp(name, thread->name, sizeof name) == 0)
        return;
    memcpy(thread->name, name, sizeof name);
    for (int slot = 0; slot < RECORDING_SLOTS; slot++)
        thread->in[slot].named_in = 0;
}

void thread_send_name(struct recording *recording, struct thread *thread)
{
    if (thread == thread_self)
        read_own_name(thread);
    uint32_t *named_in = &thread->in[recording->slot].named_in;
    if (*named_in == recording->serial || !recording_enter(recording))
        return;
    struct thread_message message = {.thread = (uint64_t)thread->tid};
    memcpy(message.name, thread->name, sizeof message.name);
    if (recording_send(recording, RING_SAMPLE, MESSAGE_THREAD,
                       &(struct ring_part){&message, sizeof message}, 1, false))
        *named_in = recording->serial;
    recording_leave(recording);
}

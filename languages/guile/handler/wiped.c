#include "languages/guile/handler/wiped.h"

#include "languages/guile/handler/code.h"
#include "languages/guile/handler/naming.h"
#include "languages/guile/handler/state.h"

/* Notes of an earlier age match nothing. */
static _Atomic uint64_t age;

/* A thread's notes lie in a row. Where they wrap around, the outer frames' are written last. */
static size_t note_of(struct calling_frame frame)
{
    size_t start = scramble((uintptr_t)frame.vm);
    return (start + frame.depth / FRAME_WORDS) % GUILE_WIPED_SLOTS;
}

static uint64_t key_of(struct calling_frame frame)
{
    return scramble(scramble(scramble((uintptr_t)frame.vm + age) + frame.depth) + frame.ip);
}

/* The owner is noted too, since the closure may not outlive the wiping. */
static void note_frame(struct calling_frame frame, scm_t_bits closure)
{
    size_t note = note_of(frame);
    uint64_t key = key_of(frame);
    memo_write(&guile.tables->wiped[note].closure, key, closure);
    memo_write(&guile.tables->wiped[note].owner, key, (uintptr_t)naming_owner_of(closure, true));
}

/* The collector is about to follow the same links. */
void wiped_note_stack(const struct scm_vm *vm)
{
    uintptr_t ip = 0;
    for (const union scm_vm_stack_element *fp = vm->fp;
         fp > vm->stack_bottom && vm->stack_top - fp >= FRAME_WORDS;) {
        if (ip && !guile.tables->evaluator)
            guile_frame_at(ip);
        scm_t_bits slot = fp[-1].as_bits;
        if (guile_is_evaluator(ip) && slot != SCM_UNPACK(SCM_UNSPECIFIED))
            note_frame((struct calling_frame){vm, (size_t)(vm->stack_top - fp), ip}, slot);
        size_t distance = fp[FRAME_WORDS - 1].as_uint;
        if (distance < FRAME_WORDS || distance > (size_t)(vm->stack_top - fp))
            break;
        ip = fp[FRAME_WORDS - 2].as_uint;
        fp += distance;
    }
}

struct owner *wiped_owner(struct calling_frame frame)
{
    uint64_t owner;
    bool is_noted = memo_read(&guile.tables->wiped[note_of(frame)].owner, key_of(frame), &owner);
    return is_noted ? (struct owner *)owner : NULL;
}

scm_t_bits wiped_closure(struct calling_frame frame)
{
    uint64_t closure;
    bool is_noted =
        memo_read(&guile.tables->wiped[note_of(frame)].closure, key_of(frame), &closure);
    return is_noted ? closure : 0;
}

void wiped_forget(void)
{
    age++;
}

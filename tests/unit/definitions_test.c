/* The log of definitions, as a recorder receives it. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/ring_read.h"
#include "runtime/handler/definitions.h"
#include "tests/unit/unit.h"

struct received {
    unsigned names, warnings;
};

static char *unreadable;
static int child_status = -1;

static void count(void *argument, const struct message *message)
{
    struct received *received = argument;
    const struct definition_head *head = (const void *)message->body;
    received->names += message->type == MESSAGE_DEFINITION && head->type == MESSAGE_NAME;
    received->warnings += message->type == MESSAGE_WARNING;
}

/* What a new recording with the smallest ring gets ahead of its first few samples. */
static struct received receive(void)
{
    struct ring_reader reader = {
        .ring = {agent_map(RING_HEADER_BYTES + RING_MIN_BYTES), RING_MIN_BYTES}};
    struct recording recording = {.ring = reader.ring};
    struct received received = {0};
    message_batch batch = {0};
    for (int sample = 0; sample < 4; sample++) {
        definitions_send(&recording);
        ring_drain(&reader, false, &batch);
    }
    message_batch_handle(&batch, count, &received);
    ARRAY_FREE(&batch);
    ring_reader_close(&reader);
    return received;
}

static void add_name(void)
{
    definitions_add_name("name", NULL, 0, 0);
}

/* The child never returns to the writer, as if that were another thread. */
static void fork_amid_writing(int number)
{
    (void)number;
    pid_t child = fork();
    if (child == 0) {
        definitions_drop_pending();
        add_name();
        _exit((int)receive().names);
    }
    waitpid(child, &child_status, 0);
    mprotect(unreadable, PAGE_BYTES, PROT_READ);
}

/* One left pending would have every later one sent again with each sample. */
static void a_fork_drops_a_half_written_definition(void **state)
{
    (void)state;
    add_name();
    unsigned earlier = receive().names;
    unreadable = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = fork_amid_writing}, NULL);
    assert_true(definitions_add(MESSAGE_NAME, &(struct ring_part){unreadable, 64}, 1));
    assert_true(WIFEXITED(child_status));
    assert_int_equal(WEXITSTATUS(child_status), earlier + 1);
    assert_int_equal(receive().names, earlier + 1);
}

static void one_larger_than_the_ring_is_reported_and_holds_up_no_other(void **state)
{
    (void)state;
    static const char large[RING_MIN_BYTES];
    unsigned earlier = receive().names;
    assert_true(definitions_add(MESSAGE_NAME, &(struct ring_part){large, sizeof large}, 1));
    add_name();
    struct received received = receive();
    assert_int_equal(received.names, earlier + 1);
    assert_int_equal(received.warnings, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fork_drops_a_half_written_definition),
        cmocka_unit_test(one_larger_than_the_ring_is_reported_and_holds_up_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

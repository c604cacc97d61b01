/* The ring under concurrent, killed and hostile producers. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/handler/ring_write.h"
#include "protocol/messages.h"
#include "protocol/ring_read.h"
#include "tests/unit/unit.h"

enum {
    CAPACITY = 16384,
    PRODUCERS = 4,
    ATTEMPTS = 50000,
    MAX_WORDS = 60
};

struct tally {
    uint64_t received[PRODUCERS];
    uint64_t last[PRODUCERS];
};

struct producer {
    const struct ring *ring;
    uint64_t index;
    uint64_t attempts;
    _Atomic uint64_t written;
    _Atomic bool is_done;
};

static int make_ring_file(size_t capacity, int seals)
{
    int fd = memfd_create("ring", MFD_ALLOW_SEALING);
    assert_int_equal(ftruncate(fd, (off_t)(RING_HEADER_BYTES + capacity)), 0);
    assert_int_equal(fcntl(fd, F_ADD_SEALS, seals), 0);
    return fd;
}

static struct ring_reader open_ring(void)
{
    struct ring_reader reader;
    int fd = make_ring_file(CAPACITY, F_SEAL_SHRINK);
    assert_true(ring_reader_open(&reader, fd));
    close(fd);
    return reader;
}

/* A message's length and contents follow from its producer and number, so a torn one shows. */
static size_t fill_message(uint64_t producer, uint64_t number, uint64_t *words)
{
    uint64_t seed = producer << 32 | number;
    size_t count = 2 + random_below(&seed, MAX_WORDS - 2);
    words[0] = producer;
    words[1] = number;
    for (size_t i = 2; i < count; i++)
        words[i] = random_below(&seed, UINT32_MAX);
    return count * sizeof *words;
}

static bool write_message(const struct ring *ring, enum ring_priority priority, uint64_t producer,
                          uint64_t number)
{
    uint64_t words[MAX_WORDS];
    struct ring_part part = {words, fill_message(producer, number, words)};
    return ring_write(ring, priority, MESSAGE_CPU, &part, 1);
}

static void *produce(void *argument)
{
    struct producer *producer = argument;
    for (uint64_t number = 1; number <= producer->attempts; number++) {
        if (write_message(producer->ring, RING_SAMPLE, producer->index, number))
            producer->written++;
        else if (number % 64 == 0)
            sched_yield();
    }
    producer->is_done = true;
    return NULL;
}

static void check_message(void *argument, const struct message *message)
{
    struct tally *tally = argument;
    const uint64_t *words = (const void *)message->body;
    uint64_t expected[MAX_WORDS];
    assert_in_range(words[0], 0, PRODUCERS - 1);
    assert_int_equal(message->size, fill_message(words[0], words[1], expected));
    assert_memory_equal(words, expected, message->size);
    assert_true(words[1] > tally->last[words[0]]);
    tally->last[words[0]] = words[1];
    tally->received[words[0]]++;
}

/* Returns how many bytes it took out. */
static size_t drain(struct ring_reader *reader, bool producers_are_gone, struct tally *tally)
{
    message_batch batch = {0};
    while (ring_drain(reader, producers_are_gone, &batch))
        continue;
    message_batch_handle(&batch, check_message, tally);
    free(batch.items);
    return batch.count;
}

static void concurrent_messages_arrive_whole_and_in_order(void **state)
{
    struct ring_reader reader = open_ring();
    struct producer producers[PRODUCERS];
    pthread_t threads[PRODUCERS];
    struct tally tally = {0};
    (void)state;
    for (uint64_t i = 0; i < PRODUCERS; i++) {
        producers[i] = (struct producer){.ring = &reader.ring, .index = i, .attempts = ATTEMPTS};
        pthread_create(&threads[i], NULL, produce, &producers[i]);
    }
    for (int i = 0; i < PRODUCERS; i++) {
        while (!producers[i].is_done)
            if (!drain(&reader, false, &tally))
                sched_yield();
        pthread_join(threads[i], NULL);
    }
    drain(&reader, false, &tally);
    for (int i = 0; i < PRODUCERS; i++)
        assert_int_equal(tally.received[i], producers[i].written);
    assert_true(reader.tail > UINT64_C(2) * CAPACITY);
    assert_int_equal(reader.damaged, 0);
    ring_reader_close(&reader);
}

static void a_killed_producer_costs_at_most_its_last_message(void **state)
{
    struct producer *producer =
        mmap(NULL, sizeof *producer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    uint64_t seed = 1;
    (void)state;
    for (int round = 0; round < 100; round++) {
        struct ring_reader reader = open_ring();
        struct tally tally = {0};
        *producer = (struct producer){.ring = &reader.ring, .attempts = UINT32_MAX};
        pid_t child = fork();
        if (child == 0)
            _exit(produce(producer) != NULL);
        for (uint64_t wanted = 1 + random_below(&seed, 200); tally.received[0] < wanted;)
            if (!drain(&reader, false, &tally))
                sched_yield();
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        assert_true(write_message(&reader.ring, RING_ESSENTIAL, 1, 1));
        drain(&reader, true, &tally);
        assert_in_range(tally.received[0], producer->written, producer->written + 1);
        assert_int_equal(tally.received[1], 1);
        assert_in_range(reader.damaged, 0, 1);
        ring_reader_close(&reader);
    }
    munmap(producer, sizeof *producer);
}

static void an_unfinished_message_delays_only_the_reader(void **state)
{
    const uint64_t first_words[] = {0, RING_PENDING | RING_WORD(MESSAGE_CPU, 32)};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(first_words); i++) {
        struct ring_reader reader = open_ring();
        struct tally tally = {0};
        reader.ring.header->head = 40;
        *ring_word_at(&reader.ring, 0) = first_words[i];
        assert_true(write_message(&reader.ring, RING_SAMPLE, 0, 1));
        assert_int_equal(drain(&reader, false, &tally), 0);
        drain(&reader, true, &tally);
        assert_int_equal(tally.received[0], 1);
        assert_int_equal(reader.damaged, 1);
        ring_reader_close(&reader);
    }
}

static void samples_leave_room_for_definitions(void **state)
{
    struct ring_reader reader = open_ring();
    uint64_t number = 1;
    (void)state;
    while (write_message(&reader.ring, RING_SAMPLE, 0, number))
        number++;
    assert_true(write_message(&reader.ring, RING_ESSENTIAL, 0, number));
    ring_reader_close(&reader);
}

static void only_sealed_rings_of_a_valid_size_are_opened(void **state)
{
    struct ring_reader reader;
    const int fds[] = {make_ring_file(CAPACITY, 0), make_ring_file(CAPACITY + 8, F_SEAL_SHRINK),
                       make_ring_file(0, F_SEAL_SHRINK)};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        assert_false(ring_reader_open(&reader, fds[i]));
        close(fds[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_producer_costs_at_most_its_last_message),
        cmocka_unit_test(concurrent_messages_arrive_whole_and_in_order),
        cmocka_unit_test(an_unfinished_message_delays_only_the_reader),
        cmocka_unit_test(samples_leave_room_for_definitions),
        cmocka_unit_test(only_sealed_rings_of_a_valid_size_are_opened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

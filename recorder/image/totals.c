#include "recorder/image/totals.h"

#include "base/common.h"

static uint64_t process_cpu_ns(const struct image *image)
{
    clockid_t clock;
    bool is_known =
        image->recorder->reads_cpu_clocks && clock_getcpuclockid(image->pid, &clock) == 0;
    return is_known ? clock_ns(clock) : 0;
}

void image_start_totals(struct image *image)
{
    image->cpu_at_open_ns = process_cpu_ns(image);
}

void image_totals_begin_file(struct image *image)
{
    /* These describe the process, so every file repeats them. */
    image->counters_written[COUNTER_COLLECTOR_VERSION] = 0;
    image->counters_written[COUNTER_PERF_DENIED] = 0;
}

void image_write_totals(struct image *image, bool has_ended)
{
    static const char *const names[] = {EACH_COUNTER(COUNTER_NAME)};
    struct recorder *recorder = image->recorder;
    uint64_t now[COUNTER_COUNT];
    for (int i = 0; i < COUNTER_COUNT; i++)
        now[i] = max_u64(image->reader.ring.header->counters[i], image->counters_written[i]);
    /* Only now is it certain that a sample which has not arrived never will. */
    if (has_ended)
        now[COUNTER_LOST] =
            max_u64(now[COUNTER_LOST], excess(now[COUNTER_ATTEMPTED], image->samples_received));
    else
        now[COUNTER_PROCESS_CPU_NS] = max_u64(now[COUNTER_PROCESS_CPU_NS],
                                              excess(process_cpu_ns(image), image->cpu_at_open_ns));
    if (memcmp(now, image->counters_written, sizeof now) == 0)
        return;
    recorder->samples_lost += now[COUNTER_LOST] - image->counters_written[COUNTER_LOST];
    recorder->has_seen_collector |= now[COUNTER_COLLECTOR_VERSION] != 0;
    uint32_t process = image_file_id(image);
    size_t changed = 0;
    for (int i = 0; i < COUNTER_COUNT; i++)
        changed += now[i] != image->counters_written[i];
    write_record(&recorder->writer, RECORD_TOTALS, 2);
    write_uint(&recorder->writer, process);
    write_map(&recorder->writer, changed);
    for (int i = 0; i < COUNTER_COUNT; i++)
        if (now[i] != image->counters_written[i])
            write_entry(&recorder->writer, names[i], now[i] - image->counters_written[i]);
    memcpy(image->counters_written, now, sizeof now);
}

#include "analysis/queries/wall_threads.h"

#include <math.h>

#include "base/units.h"

struct thread_time {
    double all_ns, running_ns;
    bool is_idle;
};

/* A program may wait nearly all the time. Its main thread is then the one to look at. */
static bool is_idle(const struct thread_time *time, bool is_main, double busiest_ns)
{
    static const double idle_share = 0.01, working_share = 0.1;
    return time->running_ns < idle_share * time->all_ns &&
           time->running_ns <= idle_share * busiest_ns &&
           (!is_main || busiest_ns >= working_share * time->all_ns);
}

static void judge_threads(struct wall_threads *threads, const struct profile *profile,
                          struct thread_time *times)
{
    double busiest_ns = 0;
    ARRAY_EACH(row, &profile->measures[MEASURE_WALL].rows) {
        const struct context *context = &profile->contexts.items[row->context];
        struct thread_time *time = &times[context->thread];
        time->all_ns += row->value;
        time->running_ns += context->flags & CONTEXT_BLOCKED ? 0 : row->value;
        busiest_ns = fmax(busiest_ns, time->running_ns);
    }
    for (size_t id = 0; id < profile->threads.count; id++) {
        const struct profile_thread *thread = &profile->threads.items[id];
        bool is_main = thread->tid == profile->processes.items[thread->process].pid;
        times[id].is_idle = is_idle(&times[id], is_main, busiest_ns);
        threads->count += times[id].all_ns > 0;
        threads->idle_count += times[id].is_idle;
    }
    if (threads->idle_count == threads->count)
        threads->idle_count = 0;
}

bool wall_threads_build(struct wall_threads *threads, const struct profile *profile)
{
    *threads = (struct wall_threads){0};
    struct thread_time *times = calloc(profile->threads.count, sizeof *times);
    if (!times)
        return false;
    judge_threads(threads, profile, times);
    bool ok = true;
    ARRAY_EACH(row, &profile->measures[MEASURE_WALL].rows) {
        const struct context *context = &profile->contexts.items[row->context];
        bool works = !threads->idle_count || !times[context->thread].is_idle;
        ok = ok && measure_add(works ? &threads->working : &threads->idle, *row);
        if (works && context->flags & CONTEXT_BLOCKED)
            threads->waiting_ns += row->value;
        else if (works)
            threads->running_ns += row->value;
    }
    free(times);
    return ok;
}

void wall_threads_free(struct wall_threads *threads)
{
    measure_free(&threads->working);
    measure_free(&threads->idle);
}

struct phrase wall_threads_phrase(const struct wall_threads *threads)
{
    struct phrase phrase =
        phrase_of("%s running, %s waiting", format_duration(threads->running_ns).text,
                  format_duration(threads->waiting_ns).text);
    if (threads->idle_count)
        phrase = phrase_of("%s, %s in %zu idle", phrase.text,
                           format_duration(threads->idle.total).text, threads->idle_count);
    return threads->count > 1 ? phrase_of("%zu threads summed: %s", threads->count, phrase.text)
                              : phrase;
}

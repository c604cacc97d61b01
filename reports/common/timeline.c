#include "reports/common/timeline.h"

#include "base/common.h"

/* How far from its time a sample may be moved, to make room for later ones. */
static const uint64_t longest_shift_ns = 20 * NS_PER_MS;

static enum measure_kind kind_of(const struct report *report)
{
    const struct view *view = report->options->view;
    bool asks_for_cpu = view->has_measure && view->kind == MEASURE_CPU;
    return report->profile->settings.wall && !asks_for_cpu ? MEASURE_WALL : MEASURE_CPU;
}

static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns) : COMPARE(a->stack, b->stack);
}

/* A sample stands for the time before it. */
static bool gather(const struct profile *profile, enum measure_kind kind, stretch_list *stretches)
{
    ARRAY_EACH(event, &profile->events) {
        if (event->measure != kind)
            continue;
        double end_ns = (double)event->time_ns;
        struct stretch stretch = {
            .start_ns = event->value < end_ns ? excess(event->time_ns, (uint64_t)event->value) : 0,
            .end_ns = event->time_ns,
            .thread = profile->contexts.items[event->context].thread,
            .stack = event->stack,
            .context = event->context,
            .samples = 1,
            .weight_ns = event->value};
        if (!ARRAY_PUSH(stretches, stretch))
            return false;
    }
    ARRAY_SORT(stretches, compare_stretches);
    return true;
}

/* Clocks jitter, and system time comes in lumps, so samples overlap and leave small gaps. The
 * rate may have slowed since the start, so what is small goes by the sample too. */
static void lay_out(stretch_list *stretches, uint64_t period_ns)
{
    for (size_t i = stretches->count; i > 1; i--) {
        struct stretch *later = &stretches->items[i - 1];
        struct stretch *earlier = later - 1;
        if (earlier->thread != later->thread)
            continue;
        if (later->start_ns >= earlier->end_ns) {
            if (later->start_ns - earlier->end_ns <=
                max_u64(period_ns, min_u64(later->end_ns - later->start_ns, longest_shift_ns)))
                later->start_ns = earlier->end_ns;
            continue;
        }
        uint64_t shift_ns = min_u64(earlier->end_ns - later->start_ns, longest_shift_ns);
        earlier->end_ns = later->start_ns;
        earlier->start_ns = min_u64(excess(earlier->start_ns, shift_ns), earlier->end_ns);
    }
}

static bool have_same_functions(const frame_list *a, const frame_list *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (a->items[i]->function != b->items[i]->function)
            return false;
    return a->count == b->count;
}

static bool continues(const struct profile *profile, const struct stretch *last,
                      const struct stretch *next)
{
    const struct context *a = &profile->contexts.items[last->context];
    const struct context *b = &profile->contexts.items[next->context];
    return last->thread == next->thread && last->end_ns == next->start_ns &&
           a->labels == b->labels && context_is_blocked(a) == context_is_blocked(b);
}

static bool join(const struct report *report, stretch_list *stretches)
{
    frame_list frames[2] = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < stretches->count; i++) {
        const struct stretch *next = &stretches->items[i];
        struct stretch *last = kept ? &stretches->items[kept - 1] : NULL;
        ok = stack_frames(report->profile, report->style, next->stack, &frames[i % 2]);
        if (last && continues(report->profile, last, next) &&
            have_same_functions(&frames[0], &frames[1])) {
            last->end_ns = next->end_ns;
            last->samples++;
            last->weight_ns += next->weight_ns;
        } else {
            stretches->items[kept++] = *next;
        }
    }
    stretches->count = kept;
    ARRAY_FREE(&frames[0]);
    ARRAY_FREE(&frames[1]);
    return ok;
}

bool timeline_build(const struct report *report, stretch_list *stretches)
{
    uint64_t hz = report->profile->settings.hz;
    if (!gather(report->profile, kind_of(report), stretches))
        return false;
    lay_out(stretches, max_u64(hz ? NS_PER_SECOND / hz : 0, NS_PER_MS));
    return join(report, stretches);
}

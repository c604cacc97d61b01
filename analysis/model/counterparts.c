/* Many functions share a name, and a lambda has none but its position. So each file's functions are
 * aligned as diff aligns lines: neighbours mostly move by the same distance. What is left is paired
 * by ever looser keys, wherever one function on each side has the key. */
#include "analysis/model/counterparts.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/model/path_ends.h"

enum {
    MAX_PAIRS_IN_FILE = 1 << 22,
    /* So a lambda alone may take a new distance at the end of a file, but not between two
     * neighbours that agree on theirs. */
    ANONYMOUS_SCORE = 5,
    NAMED_SCORE = 10,
    CHANGE_PENALTY = 3,
};

struct candidate {
    const struct function *function;
    uint32_t id;
    uint32_t short_name, kind, file; /* interned; the kind is all that does not change by moving */
    bool is_anonymous;
    struct candidate *partner;
};

typedef ARRAY(struct candidate) candidates;

struct run {
    struct candidate *items;
    size_t count;
};

/* Where a name such as lambda@app.scm:85 has its line, or NULL. */
static const char *line_in_name(const struct function *function)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%" PRIu32, function->line);
    const char *at = function->roles & ROLE_LANGUAGE ? strchr(function->short_name, '@') : NULL;
    for (; at; at = strpbrk(at + 1, ":-"))
        if (strncmp(at + 1, digits, strlen(digits)) == 0 && strchr(":", at[1 + strlen(digits)]))
            return at + 1;
    return NULL;
}

static bool describe(struct intern_table *keys, const struct path_ends *other_files,
                     struct candidate *candidate)
{
    const struct function *function = candidate->function;
    const char *line = line_in_name(function), *name = function->short_name;
    /* A C++ lambda's number changes when another is added, but without a line it is all there is.
     */
    bool is_numbered = function->line && (strstr(function->full_name, "{lambda") ||
                                          strstr(function->full_name, "$_"));
    char *kind;
    int size = line ? asprintf(&kind, "%.*s%s", (int)(line - name), name,
                               line + strspn(line, "0123456789"))
                    : asprintf(&kind, "%s\n%s\n%s", is_numbered ? name : function->full_name,
                               is_numbered ? "" : function->parameters, function->unit);
    if (size < 0)
        return false;
    candidate->is_anonymous = line != NULL;
    bool ok = intern_text(keys, kind, &candidate->kind) &&
              intern_text(keys, name, &candidate->short_name) &&
              intern_text(keys, longest_shared_end(other_files, function->file), &candidate->file);
    free(kind);
    return ok;
}

static int by_position(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = COMPARE(a->file, b->file);
    order = order ? order : COMPARE(a->function->line, b->function->line);
    return order ? order : strcmp(a->function->full_name, b->function->full_name);
}

static bool list_candidates(candidates *list, struct intern_table *keys,
                            const struct profile *profile, const struct profile *other)
{
    struct path_ends other_files = {0};
    bool ok = true;
    ARRAY_EACH(function, &other->functions)
        ok = ok && path_ends_add(&other_files, function->file);
    ARRAY_EACH(function, &profile->functions) {
        struct candidate candidate = {.function = function,
                                      .id = (uint32_t)(function - profile->functions.items)};
        if (ok && function->needs_name)
            ok = describe(keys, &other_files, &candidate) && ARRAY_PUSH(list, candidate);
    }
    path_ends_free(&other_files);
    ARRAY_SORT(list, by_position);
    return ok;
}

static void pair(struct candidate *before, struct candidate *after)
{
    before->partner = after;
    after->partner = before;
}

static uint32_t distance(const struct candidate *before, const struct candidate *after)
{
    return after->function->line - before->function->line;
}

/* The last pair of a chain that keeps the order of both sides. Entry 0 is the start of the file. */
struct link {
    uint32_t before, after, previous;
    int32_t score;
};

struct alignment {
    ARRAY(struct link) links;
    struct map latest_by_distance;
    uint32_t *best; /* by j: the best link among the earlier rows and the first j columns */
};

static bool add_link(struct alignment *alignment, struct run before, struct run after, uint32_t i,
                     uint32_t j)
{
    const struct link *links = alignment->links.items;
    uint32_t moved = distance(&before.items[i], &after.items[j]);
    uint32_t best = alignment->best[j];
    uint32_t same = (uint32_t)map_get(&alignment->latest_by_distance, moved);
    struct link link = {i, j, best, links[best].score - CHANGE_PENALTY};
    bool continues = same ? links[same].before < i && links[same].after < j : moved == 0;
    if (continues && links[same].score > link.score)
        link = (struct link){i, j, same, links[same].score};
    link.score += before.items[i].is_anonymous ? ANONYMOUS_SCORE : NAMED_SCORE;
    return map_put(&alignment->latest_by_distance, moved, alignment->links.count) &&
           ARRAY_PUSH(&alignment->links, link);
}

static bool align_row(struct alignment *alignment, struct run before, struct run after, uint32_t i)
{
    size_t next = alignment->links.count;
    for (uint32_t j = 0; j < after.count; j++)
        if (before.items[i].kind == after.items[j].kind &&
            !add_link(alignment, before, after, i, j))
            return false;
    const struct link *links = alignment->links.items;
    uint32_t best = 0;
    for (uint32_t j = 0; j < after.count; j++) {
        if (next < alignment->links.count && links[next].after == j) {
            best = links[next].score > links[best].score ? (uint32_t)next : best;
            next++;
        }
        if (links[best].score > links[alignment->best[j + 1]].score)
            alignment->best[j + 1] = best;
    }
    return true;
}

static bool align_file(struct run before, struct run after)
{
    if (!after.count || before.count > MAX_PAIRS_IN_FILE / after.count)
        return true;
    struct alignment alignment = {.best = calloc(after.count + 1, sizeof *alignment.best)};
    bool ok = alignment.best && ARRAY_PUSH(&alignment.links, (struct link){0});
    for (uint32_t i = 0; ok && i < before.count; i++)
        ok = align_row(&alignment, before, after, i);
    const struct link *links = alignment.links.items;
    for (uint32_t at = ok ? alignment.best[after.count] : 0; at; at = links[at].previous)
        pair(&before.items[links[at].before], &after.items[links[at].after]);
    ARRAY_FREE(&alignment.links);
    map_free(&alignment.latest_by_distance);
    free(alignment.best);
    return ok;
}

static struct run run_of_file(const candidates *list, uint32_t file)
{
    size_t start, end;
    PARTITION_POINT(start, list->count, list->items[start].file < file);
    PARTITION_POINT(end, list->count, list->items[end].file <= file);
    return (struct run){start < end ? &list->items[start] : NULL, end - start};
}

static bool align_files(const candidates *before, const candidates *after)
{
    for (size_t at = 0; at < before->count;) {
        uint32_t file = before->items[at].file;
        struct run run = run_of_file(before, file);
        if (file && !align_file(run, run_of_file(after, file)))
            return false;
        at += run.count;
    }
    return true;
}

static uint64_t key_in_file(const struct candidate *candidate)
{
    return map_pair(candidate->kind, candidate->file);
}

static uint64_t key_anywhere(const struct candidate *candidate)
{
    return candidate->kind;
}

static uint64_t key_of_name(const struct candidate *candidate)
{
    return candidate->short_name;
}

/* By key: the one named function that is still alone, or `several`. */
static bool index_singles(struct map *singles, const candidates *list,
                          uint64_t (*key_of)(const struct candidate *), uint64_t several)
{
    ARRAY_EACH(each, list)
        if (!each->partner && !each->is_anonymous &&
            !map_put(singles, key_of(each),
                     map_get(singles, key_of(each)) ? several : (uintptr_t)each))
            return false;
    return true;
}

static bool pair_singles(const candidates *before, const candidates *after,
                         uint64_t (*key_of)(const struct candidate *))
{
    const uint64_t several = 1;
    struct map olds = {0}, news = {0};
    bool ok = index_singles(&olds, before, key_of, several) &&
              index_singles(&news, after, key_of, several);
    MAP_EACH(old, &olds)
        if (ok && old->value != several && map_get(&news, old->key) > several)
            pair((struct candidate *)old->value, (struct candidate *)map_get(&news, old->key));
    map_free(&olds);
    map_free(&news);
    return ok;
}

/* A lambda goes along with the function before it, even if that has changed places with others. */
static void pair_followers(const candidates *before, const candidates *after)
{
    const struct candidate *leader = NULL;
    ARRAY_EACH(old, before) {
        leader = old->partner ? old : leader && leader->file == old->file ? leader : NULL;
        if (old->partner)
            continue;
        struct run run = run_of_file(after, leader ? leader->partner->file : old->file);
        uint32_t line = old->function->line + (leader ? distance(leader, leader->partner) : 0);
        size_t at;
        PARTITION_POINT(at, run.count, run.items[at].function->line < line);
        for (size_t end = at + 16; line && !old->partner && at < run.count && at < end; at++)
            if (!run.items[at].partner && run.items[at].kind == old->kind &&
                run.items[at].function->line == line)
                pair(old, &run.items[at]);
    }
}

uint32_t *find_counterparts(const struct profile *before, const struct profile *after)
{
    struct intern_table keys = {0};
    candidates olds = {0}, news = {0};
    bool ok = list_candidates(&olds, &keys, before, after) &&
              list_candidates(&news, &keys, after, before) && align_files(&olds, &news) &&
              pair_singles(&olds, &news, key_in_file) && pair_singles(&olds, &news, key_anywhere);
    if (ok)
        pair_followers(&olds, &news);
    ok = ok && pair_singles(&olds, &news, key_of_name);
    uint32_t *ids = ok ? calloc(before->functions.count, sizeof *ids) : NULL;
    ARRAY_EACH(old, &olds)
        if (ids && old->partner)
            ids[old->id] = old->partner->id;
    ARRAY_FREE(&olds);
    ARRAY_FREE(&news);
    intern_table_free(&keys);
    return ids;
}

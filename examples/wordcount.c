/* Counts the words of generated text in a binary tree, and renders a report of the counts.
 *
 *     cc -g -O2 wordcount.c $(pkg-config --cflags --libs rtprof)
 *
 * It has one flaw for each profiler to find: the tree is never balanced, and append copies the
 * whole report for every line. */
#include <gc.h>
#include <rtprof.h>
#include <string.h>

enum {
    VOCABULARY = 3000,
    WORDS = 300000
};

struct entry {
    const char *word;
    long count;
    struct entry *before, *after;
};

/* The first words come in order, as in a glossary, and the rest at random. */
static char *next_word(unsigned position)
{
    unsigned number = position < VOCABULARY / 10 ? position : position * 2654435761U % VOCABULARY;
    char *word = GC_MALLOC_ATOMIC(16);
    snprintf(word, 16, "word%05u", number);
    return word;
}

static void count_word(struct entry **tree, const char *word)
{
    int order;
    while (*tree && (order = strcmp(word, (*tree)->word)) != 0)
        tree = order < 0 ? &(*tree)->before : &(*tree)->after;
    if (!*tree) {
        *tree = GC_NEW(struct entry);
        (*tree)->word = word;
    }
    (*tree)->count++;
}

static char *append(const char *text, const char *line)
{
    size_t length = strlen(text);
    char *longer = GC_MALLOC_ATOMIC(length + strlen(line) + 1);
    memcpy(longer, text, length + 1);
    memcpy(longer + length, line, strlen(line) + 1);
    return longer;
}

static const char *render(const struct entry *tree, const char *report)
{
    for (; tree; tree = tree->after) {
        char line[48];
        snprintf(line, sizeof line, "%s %ld\n", tree->word, tree->count);
        report = append(render(tree->before, report), line);
    }
    return report;
}

static void *summarise_text(void)
{
    struct entry *tree = NULL;
    for (unsigned position = 0; position < WORDS; position++)
        count_word(&tree, next_word(position));
    return (void *)render(tree, "");
}

int main(void)
{
    GC_INIT();
    puts("== statprof(summarise_text, 1000): where does the time go?");
    const char *report = statprof(summarise_text, 1000);
    puts("\n== gcprof(summarise_text, 3): who feeds the collector?");
    gcprof(summarise_text, 3);
    printf("\nThe report has %zu bytes.\n", strlen(report));
    return 0;
}

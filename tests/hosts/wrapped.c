/* Allocates only through two layers of wrappers, keeps a list, and prints what each caller asked
 * for. The argument is how many names to make, in thousands. */
#include "host.h"

struct cell {
    struct cell *next;
    long payload[6];
};

struct cell *rows;

SITE void *checked(size_t size)
{
    void *object = GC_MALLOC(size);
    CHECK(object);
    return object;
}

SITE struct cell *obtain(struct cell *next)
{
    struct cell *cell = checked(sizeof *cell);
    cell->next = next;
    return cell;
}

SITE void make_rows(int count)
{
    for (int i = 0; i < count; i++)
        rows = obtain(rows);
    printf("make_rows %zu\n", count * GC_size(rows));
}

SITE void make_names(int count)
{
    for (int i = 0; i < count; i++)
        KEEP(obtain(NULL));
    printf("make_names %zu\n", count * GC_size(rows));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    GC_INIT();
    make_rows(100000);
    make_names(1000 * (int)strtol(argv[1], NULL, 10));
    return 0;
}

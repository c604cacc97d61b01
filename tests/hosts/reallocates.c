/* Grows survivors of its last collection by GC_REALLOC, and prints the bytes that it then holds. */
#include "host.h"

enum {
    RECORDS = 20000
};

void *buffer, *scratch, *records[RECORDS];

SITE void append(size_t bytes)
{
    buffer = GC_REALLOC(buffer, bytes);
}

SITE void use_scratch(size_t bytes)
{
    scratch = GC_REALLOC(scratch, bytes);
}

SITE size_t resize_records(size_t bytes)
{
    size_t total = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        records[i] = GC_REALLOC(records[i], bytes);
        total += GC_size(records[i]);
    }
    return total;
}

int main(void)
{
    GC_INIT();
    append(4 << 20);
    use_scratch(4 << 20);
    printf("records_before %zu\n", resize_records(200));
    GC_gcollect();
    GC_disable();
    append(8 << 20);
    append(16 << 20);
    use_scratch(8 << 20);
    GC_FREE(scratch);
    printf("records %zu\nbuffer %zu\n", resize_records(300), GC_size(buffer));
    return 0;
}

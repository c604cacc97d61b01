#include "recorder/image/lisp_source.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* From after the "#|". These nest. */
static void skip_block_comment(FILE *file)
{
    for (int depth = 1, previous = 0, next; depth && (next = getc(file)) != EOF; previous = next) {
        int change = (previous == '#' && next == '|') - (previous == '|' && next == '#');
        depth += change;
        next = change ? 0 : next;
    }
}

static bool skip_one(FILE *file)
{
    int first = getc(file), next = first;
    if (first == '#' && getc(file) == '|') {
        skip_block_comment(file);
        return true;
    }
    while (first == ';' && next != '\n' && next != EOF)
        next = getc(file);
    return isspace(next);
}

uint32_t lisp_find_form(int fd, uint32_t offset)
{
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (file && fseek(file, offset, SEEK_SET) == 0)
        while (skip_one(file))
            offset = (uint32_t)ftell(file);
    if (file)
        fclose(file);
    else if (fd >= 0)
        close(fd);
    return offset;
}

#include "languages/nix/holders.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "languages/nix/handler/names.h"
#include "languages/nix/handler/objects.h"

/* A holder's name is text, so the recorder cannot add the line. 0 when the file has changed. */
static uint32_t line_of(const struct place *place)
{
    if (!place->file_bytes)
        return place->at;
    static char text[16384];
    int fd = (int)syscall(SYS_openat, AT_FDCWD, place->file, O_RDONLY | O_NONBLOCK);
    uint32_t line = lseek(fd, 0, SEEK_END) == place->file_bytes;
    for (size_t done = 0; line && done < place->at;) {
        long count = syscall(SYS_pread64, fd, text, min_u64(sizeof text, place->at - done), done);
        line = count > 0 ? line + source_count_lines(text, (size_t)count) : 0;
        done += (size_t)count;
    }
    syscall(SYS_close, fd);
    return line;
}

static struct rtprof_holder describe(const void *node)
{
    static struct description description;
    if (names_describe_thunk((uintptr_t)node, &description))
        names_add_position(&description, line_of(&description.place));
    return (struct rtprof_holder){"thunk", description.name, NULL};
}

void nix_holders_describe(void)
{
    if (nix.state)
        rtprof_heap_name_suspects(nix_object_is_thunk, describe);
}

#include "languages/nix/holders.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "languages/nix/handler/names.h"
#include "languages/nix/handler/objects.h"
#include "languages/nix/layout.h"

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

/* The base environment has none around it. */
static void learn_from_base_env(const struct rtprof_object *object)
{
    const uintptr_t *words = object->start;
    struct rtprof_object builtins;
    if (!nix.layout.value_bytes && object->kind == RTPROF_KIND_NORMAL &&
        object->size > BASE_ENV_VALUES * sizeof *words && !words[0] &&
        rtprof_object_find((void *)words[nix.layout.env_values / sizeof *words], &builtins))
        layout_check_values((uintptr_t)words);
}

/* A Nix that has been idle since we came has shown us no evaluator, which indices need. */
void nix_holders_describe(void)
{
    if (!nix.layout.value_bytes)
        rtprof_heap_each(learn_from_base_env);
    if (nix.layout.value_bytes && (nix.state || !nix.layout.has_indices))
        rtprof_heap_name_suspects(nix_object_is_thunk, describe);
}

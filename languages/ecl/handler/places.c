#include "languages/ecl/handler/places.h"

#include <errno.h>
#include <sys/stat.h>

static bool has_ending(const struct printed *path, const char *ending)
{
    size_t length = strlen(ending);
    return path->length >= length && strcmp(path->text + path->length - length, ending) == 0;
}

static uint32_t roles_of(struct reader *reader, cl_object file, const struct printed *path)
{
    if (has_ending(path, "/rtprof/rtprof.lisp"))
        return RTPROF_ROLE_PLUMBING;
    /* ECL's own sources have logical pathnames. */
    bool is_library = (IS(reader, file, pathname) && file->pathname.logical) ||
                      strncmp(path->text, "/usr/share/", strlen("/usr/share/")) == 0;
    return is_library ? RTPROF_ROLE_LIBRARY : 0;
}

rtprof_frame frame_in_file(struct reader *reader, const char *name, cl_object file,
                           cl_object position)
{
    struct printed path = {0};
    struct rtprof_offsets offsets = {0};
    struct stat status;
    int saved = errno;
    print_file(&path, reader, file);
    if (ECL_FIXNUMP(position) && ecl_fixnum(position) >= 0 && *path.text == '/' &&
        stat(path.text, &status) == 0 && ecl_fixnum(position) < status.st_size) {
        offsets.procedure = offsets.frame = (uint32_t)ecl_fixnum(position);
        offsets.file_bytes = (uint32_t)status.st_size;
    }
    errno = saved;
    struct rtprof_procedure procedure = {.name = name,
                                         .file = path.length ? path.text : NULL,
                                         .roles = RTPROF_ROLE_LISP | roles_of(reader, file, &path)};
    return rtprof_frame_at_offset(&procedure, &offsets);
}

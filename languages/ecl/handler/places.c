#include "languages/ecl/handler/places.h"

#include <errno.h>
#include <sys/stat.h>

/* `require` finds our own interface by a logical pathname. */
static bool is_interface(const struct printed *path, bool is_logical)
{
    static const char ending[] = "/rtprof/rtprof.lisp";
    if (is_logical)
        return strcmp(path->text, "RTPROF") == 0 || strcmp(path->text, "rtprof") == 0;
    return path->length >= strlen(ending) &&
           strcmp(path->text + path->length - strlen(ending), ending) == 0;
}

/* ECL's own sources have logical pathnames. */
static uint32_t roles_of(struct reader *reader, cl_object file, const struct printed *path)
{
    bool is_logical = IS(reader, file, pathname) && file->pathname.logical;
    if (is_interface(path, is_logical))
        return RTPROF_ROLE_PLUMBING;
    bool is_library = is_logical || strncmp(path->text, "/usr/share/", strlen("/usr/share/")) == 0;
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

#include "protocol/obstacle.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.h"

enum {
    SCRIPT_LINE_BYTES = 256,
    PATIENCE_MS = 5000
};

/* The linker's name for our own ELF header. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static bool read_item(int fd, void *item, size_t size, uint64_t start, size_t index)
{
    return pread(fd, item, size, (off_t)(start + index * size)) == (ssize_t)size;
}

/* The loader has no interpreter either, and may be run by name. */
static bool is_library(int fd, const ElfW(Phdr) * dynamic)
{
    ElfW(Dyn) entry;
    for (size_t i = 0; read_item(fd, &entry, sizeof entry, dynamic->p_offset, i) && entry.d_tag;
         i++)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

static const char *obstacle_in_elf(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ElfW(Ehdr) header;
    ElfW(Phdr) segment = {0};
    bool is_elf =
        read_item(fd, &header, sizeof header, 0, 0) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    bool is_foreign = is_elf && header.e_machine != __ehdr_start.e_machine;
    bool is_static = is_elf && !is_foreign;
    for (size_t i = 0; is_static && i < header.e_phnum; i++)
        is_static = read_item(fd, &segment, sizeof segment, header.e_phoff, i) &&
                    segment.p_type != PT_INTERP &&
                    !(segment.p_type == PT_DYNAMIC && is_library(fd, &segment));
    close(fd);
    return is_foreign  ? "it is built for another processor; build it for this one"
           : is_static ? "it is statically linked; link it without -static"
                       : NULL;
}

static bool gains_privileges(const char *path)
{
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0)
        return false;
    bool asks = (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
                (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
    return asks && statvfs(path, &mount) == 0 && !(mount.f_flag & ST_NOSUID) &&
           prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* What the kernel runs: for a script, its interpreter. */
static const char *binary_of(const char *path, char line[SCRIPT_LINE_BYTES])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return path;
    (void)!read(fd, line, SCRIPT_LINE_BYTES - 1);
    close(fd);
    if (!starts_with(line, "#!"))
        return path;
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return interpreter;
}

static bool find_in_path(const char *name, char path[PATH_MAX])
{
    const char *directories = getenv("PATH");
    for (const char *at = directories ? directories : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, at, length ? "/" : "", name);
        if (is_executable(path))
            return true;
        at += length;
        if (!*at)
            return false;
    }
}

bool obstacle_describe(const char *name, bool searches_path, const char *known,
                       char text[CHANNEL_TEXT_SIZE])
{
    char path[PATH_MAX], line[SCRIPT_LINE_BYTES] = "";
    if (searches_path && !strchr(name, '/'))
        name = find_in_path(name, path) ? path : "";
    const char *binary = is_executable(name) ? binary_of(name, line) : "";
    if (!is_executable(binary))
        return false;
    const char *obstacle = gains_privileges(binary)
                               ? "it is setuid or has capabilities; run a plain copy of it"
                               : obstacle_in_elf(binary);
    obstacle = obstacle ? obstacle : known;
    if (obstacle)
        snprintf(text, CHANNEL_TEXT_SIZE, "%.512s is not profiled: %s", binary, obstacle);
    return obstacle;
}

void obstacle_report(const char *recorder, const char *text, bool is_first)
{
    struct request request = {.type = is_first ? REQUEST_SYNC : REQUEST_WARNING};
    struct reply reply;
    snprintf(request.text, sizeof request.text, "%s", text);
    channel_send(recorder, &request, NULL, 0, is_first ? &reply : NULL, PATIENCE_MS);
}

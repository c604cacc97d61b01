/* Looks at a program that did not load the agent, to say why. */
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tools/record/program.h"

static int open_in_path(const char *name)
{
    const char *directories = getenv("PATH");
    if (strchr(name, '/') || !directories)
        return open(name, O_RDONLY | O_CLOEXEC);
    for (const char *at = directories;; at++) {
        char path[PATH_MAX];
        int length = (int)strcspn(at, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, at, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return open(path, O_RDONLY | O_CLOEXEC);
        at += length;
        if (!*at)
            return -1;
    }
}

static const char *reason_in_elf(Elf *elf)
{
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (!gelf_getehdr(elf, &header))
        return NULL;
    if (header.e_machine != EM_X86_64)
        return "it is not an x86-64 program; build it for x86-64";
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return NULL;
    return "it is statically linked; link it without -static";
}

static const char *find_reason(int fd)
{
    struct stat status;
    if ((fstat(fd, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID))) ||
        fgetxattr(fd, "security.capability", NULL, 0) > 0)
        return "it is setuid or has capabilities; run a plain copy of it";
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const char *reason = reason_in_elf(elf);
    elf_end(elf);
    return reason;
}

void explain_unprofiled(const char *name, struct error *explanation)
{
    int fd = open_in_path(name);
    const char *reason = fd >= 0 ? find_reason(fd) : NULL;
    if (fd >= 0)
        close(fd);
    error_format(explanation, "%s was not profiled: %s", name,
                 reason ? reason
                        : "it did not load the agent; check that it uses glibc and starts");
}

#include "tools/attach/cargo.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/common.h"
#include "base/text.h"
#include "symbols/file_access.h"

/* What the loader reads, which leaves out the debug information. 0 for no whole library. */
static size_t loaded_size(int fd)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    struct stat status;
    uint64_t size = 0;
    if (fstat(fd, &status) != 0 || pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    for (size_t i = 0; i < header.e_phnum; i++) {
        uint64_t at = header.e_phoff + i * sizeof segment;
        if (pread(fd, &segment, sizeof segment, (off_t)at) != sizeof segment)
            return 0;
        size = max_u64(size, max_u64(at + sizeof segment, segment.p_offset + segment.p_filesz));
    }
    return size <= (uint64_t)status.st_size ? size : 0;
}

static bool append_file(struct cargo *cargo, const char *path, struct error *error)
{
    int fd = open_trusted_file(path);
    size_t size = fd >= 0 ? loaded_size(fd) : 0;
    bool ok = size || FAIL(error, "%s is no shared object that can be read; give one", path);
    ok = ok && (ARRAY_RESERVE(&cargo->bytes, cargo->bytes.count + size) || FAIL_NO_MEMORY(error));
    ok = ok && (pread(fd, cargo->bytes.items + cargo->bytes.count, size, 0) == (ssize_t)size ||
                FAIL(error, "cannot read %s: %s", path, strerror(errno)));
    cargo->bytes.count += ok ? size : 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

bool cargo_add(struct cargo *cargo, const char *path, enum carried_kind kind, struct error *error)
{
    if (cargo->order.file_count == VISIT_MAX_FILES)
        return FAIL(error, "there are too many plugins; give fewer");
    struct carried_file file = {.kind = kind, .address = cargo->bytes.count};
    if (!append_file(cargo, path, error))
        return false;
    file.size = cargo->bytes.count - file.address;
    snprintf(file.name, sizeof file.name, "%s", path_basename(path));
    cargo->order.files[cargo->order.file_count++] = file;
    return true;
}

static bool add_own_plugins(struct cargo *cargo, const char *agent_path, struct error *error)
{
    char folder[PATH_MAX], path[2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%.*srtprof", (int)(path_basename(agent_path) - agent_path),
             agent_path);
    DIR *files = opendir(folder);
    bool ok = true;
    for (const struct dirent *entry; ok && files && (entry = readdir(files));) {
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (ends_with(entry->d_name, ".so") && !starts_with(entry->d_name, "lib"))
            ok = cargo_add(cargo, path, CARRIED_OWN_PLUGIN, error);
    }
    if (files)
        closedir(files);
    return ok;
}

bool cargo_load(struct cargo *cargo, const char *agent_path, struct error *error)
{
    static const char *const unwinder[] = {LIBUNWIND_FOLDER "/liblzma.so.5",
                                           LIBUNWIND_FOLDER "/libunwind.so.8",
                                           LIBUNWIND_FOLDER "/" LIBUNWIND_FILE};
    *cargo = (struct cargo){.order.version = PACKAGE_VERSION};
    if (!append_file(cargo, agent_path, error))
        return false;
    cargo->agent_bytes = cargo->bytes.count;
    for (size_t i = 0; i < COUNT_OF(unwinder); i++)
        if (access(unwinder[i], F_OK) == 0 &&
            !cargo_add(cargo, unwinder[i], CARRIED_UNWINDER, error))
            return false;
    return add_own_plugins(cargo, agent_path, error);
}

void cargo_free(struct cargo *cargo)
{
    ARRAY_FREE(&cargo->bytes);
}

#include "symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/common.h"
#include "base/text.h"
#include "symbols/build_id.h"
#include "symbols/file_access.h"

static Elf *read_elf(int fd)
{
    elf_version(EV_CURRENT);
    return elf_begin(fd, ELF_C_READ, NULL);
}

static int keep_if(int fd, bool is_wanted)
{
    if (!is_wanted)
        close(fd);
    return is_wanted ? fd : -1;
}

int open_with_build_id(const char *path, const char *build_id)
{
    char found[BUILD_ID_TEXT_SIZE];
    int fd = open_regular_file(path);
    if (fd < 0)
        return -1;
    build_id_of_file(fd, found);
    return keep_if(fd, *found && strcmp(found, build_id) == 0);
}

static int open_with_checksum(const char *path, uint32_t wanted)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return -1;
    unsigned char block[1 << 14];
    uLong checksum = 0;
    for (ssize_t size; (size = read(fd, block, sizeof block)) > 0;)
        checksum = crc32(checksum, block, (uInt)size);
    return keep_if(fd, checksum == wanted);
}

enum debug_content debug_content_of(int fd)
{
    enum debug_content content = DEBUG_NOTHING;
    Elf *elf = read_elf(fd);
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; content != DEBUG_DWARF && (section = elf_nextscn(elf, section)) &&
                                  gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (header.sh_type == SHT_SYMTAB)
            content = DEBUG_SYMBOLS;
        else if (name && ends_with(name, "debug_info") && header.sh_type != SHT_NOBITS)
            content = DEBUG_DWARF;
    }
    elf_end(elf);
    return content;
}

Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section))) {
        const char *own =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            break;
    }
    return section;
}

bool debug_is_zstd(int fd)
{
    enum {
        COMPRESS_ZSTD = 2 /* in <elf.h> from glibc 2.37 */
    };
    Elf *elf = read_elf(fd);
    GElf_Shdr header;
    uint32_t type = 0;
    if (section_named(elf, ".debug_info", &header) && (header.sh_flags & SHF_COMPRESSED))
        (void)!pread(fd, &type, sizeof type, (off_t)header.sh_offset);
    elf_end(elf);
    return type == COMPRESS_ZSTD;
}

int debug_file_by_build_id(const char *directory, const char *build_id)
{
    char path[2 * PATH_MAX];
    if (!build_id_is_valid(build_id))
        return -1;
    snprintf(path, sizeof path, "%s/.build-id/%.2s/%s.debug", directory, build_id, build_id + 2);
    return open_with_build_id(path, build_id);
}

/* The places where gdb looks. */
static int follow_link(const char *path, const char *link, const char *build_id, uint32_t checksum)
{
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {SYSTEM_DEBUG_DIRECTORY, ""}};
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < COUNT_OF(places); i++) {
        char candidate[2 * PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s%.*s%s%s", places[i].before,
                 (int)(path_basename(path) - path), path, places[i].after, link);
        if (strcmp(candidate, path) != 0)
            fd = *build_id ? open_with_build_id(candidate, build_id)
                           : open_with_checksum(candidate, checksum);
    }
    return fd;
}

int debug_file_installed(int fd, const char *path)
{
    char build_id[BUILD_ID_TEXT_SIZE];
    build_id_of_file(fd, build_id);
    int found = debug_file_by_build_id(SYSTEM_DEBUG_DIRECTORY, build_id);
    if (found >= 0)
        return found;
    Elf *elf = read_elf(fd);
    GElf_Word checksum;
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;
    found = link ? follow_link(path, link, build_id, checksum) : -1;
    elf_end(elf);
    return found;
}

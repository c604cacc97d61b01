/* loosen-imports LIBRARY: edits a shared library so that an older glibc still loads it.
 *
 * The loader ends a program whose preloaded library names a symbol version that its glibc lacks,
 * before any code could step aside, and no linker option leaves a version out. So this makes each
 * import that is newer than OLDEST_MINOR weak and unversioned: null where it is missing, and as
 * before elsewhere, but for the one that runtime/hooks/own_calls.c binds again. */
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    OLDEST_MINOR = 17,   /* of the oldest glibc that loads the agent */
    PROFILED_MINOR = 35, /* from here on the agent runs, so no import may be null */
};

static char *file;

static const Elf64_Shdr *section_at(size_t index)
{
    return (const Elf64_Shdr *)(file + ((const Elf64_Ehdr *)file)->e_shoff) + index;
}

static const Elf64_Shdr *find_section(Elf64_Word type)
{
    for (size_t i = 0; i < ((const Elf64_Ehdr *)file)->e_shnum; i++)
        if (section_at(i)->sh_type == type)
            return section_at(i);
    fprintf(stderr, "loosen-imports: the library has no section of type %#x\n", type);
    exit(1);
}

static void loosen_symbols(Elf64_Half version)
{
    const Elf64_Shdr *table = find_section(SHT_DYNSYM);
    Elf64_Sym *symbols = (Elf64_Sym *)(file + table->sh_offset);
    Elf64_Versym *versions = (Elf64_Versym *)(file + find_section(SHT_GNU_versym)->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (versions[i] != version)
            continue;
        versions[i] = VER_NDX_GLOBAL;
        symbols[i].st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbols[i].st_info));
    }
}

static bool should_go(const char *version)
{
    static const char prefix[] = "GLIBC_2.";
    bool is_numbered = strncmp(version, prefix, strlen(prefix)) == 0;
    long minor = is_numbered ? strtol(version + strlen(prefix), NULL, 10) : 0;
    if (minor > PROFILED_MINOR || (!is_numbered && strstr(version, "GLIBC_ABI")))
        fprintf(stderr,
                "warning: the agent needs %s, so a program on a glibc without that will "
                "not start under rt-record\n",
                version);
    return minor > OLDEST_MINOR && minor <= PROFILED_MINOR;
}

/* The versions that are needed of one file are a list, which this links afresh. */
static void loosen_versions(Elf64_Verneed *need, const char *names)
{
    Elf64_Vernaux *next = (Elf64_Vernaux *)((char *)need + need->vn_aux), *last_kept = NULL;
    for (Elf64_Half left = need->vn_cnt; left > 0; left--) {
        Elf64_Vernaux *version = next;
        next = (Elf64_Vernaux *)((char *)version + version->vna_next);
        if (should_go(names + version->vna_name)) {
            loosen_symbols(version->vna_other);
            need->vn_cnt--;
            continue;
        }
        if (last_kept)
            last_kept->vna_next = (Elf64_Word)((char *)version - (char *)last_kept);
        else
            need->vn_aux = (Elf64_Word)((char *)version - (char *)need);
        last_kept = version;
        last_kept->vna_next = 0;
    }
}

int main(int count, char **arguments)
{
    struct stat status;
    int fd = count == 2 ? open(arguments[1], O_RDWR) : -1;
    if (fd < 0 || fstat(fd, &status) != 0 ||
        (file = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) ==
            MAP_FAILED) {
        perror("loosen-imports");
        return 1;
    }
    const Elf64_Shdr *needs = find_section(SHT_GNU_verneed);
    Elf64_Verneed *need = (Elf64_Verneed *)(file + needs->sh_offset);
    for (Elf64_Word i = 0; i < needs->sh_info; i++) {
        loosen_versions(need, file + section_at(needs->sh_link)->sh_offset);
        need = (Elf64_Verneed *)((char *)need + need->vn_next);
    }
    return 0;
}

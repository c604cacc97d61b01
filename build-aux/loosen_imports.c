/* loosen-imports LIBRARY: edits a shared library so that an older glibc, or musl, still loads it.
 *
 * The loader ends a program whose preloaded library names a file, a symbol or a version that it
 * lacks, before any code could step aside, and no linker option leaves a version out. So this makes
 * each import weak: null where it is missing. Those newer than OLDEST_MINOR also lose their
 * version, which changes only the one that runtime/hooks/own_calls.c binds again. */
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

static void weaken_imports(void)
{
    const Elf64_Shdr *table = find_section(SHT_DYNSYM);
    Elf64_Sym *symbols = (Elf64_Sym *)(file + table->sh_offset);
    for (size_t i = 1; i < table->sh_size / sizeof *symbols; i++)
        if (symbols[i].st_shndx == SHN_UNDEF)
            symbols[i].st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbols[i].st_info));
}

/* glibc's loader comes with its libc anyway, and musl's would look for a file of that name. */
static void need_libc_for_loader(void)
{
    const Elf64_Shdr *section = find_section(SHT_DYNAMIC);
    const char *names = file + section_at(section->sh_link)->sh_offset;
    Elf64_Dyn *libc = NULL, *loader = NULL;
    for (Elf64_Dyn *entry = (Elf64_Dyn *)(file + section->sh_offset); entry->d_tag; entry++) {
        const char *name = entry->d_tag == DT_NEEDED ? names + entry->d_un.d_val : "";
        libc = strcmp(name, "libc.so.6") == 0 ? entry : libc;
        loader = strstr(name, "ld-linux") ? entry : loader;
    }
    if (libc && loader)
        *loader = *libc;
}

static void drop_version(Elf64_Half version)
{
    const Elf64_Shdr *table = find_section(SHT_GNU_versym);
    Elf64_Versym *versions = (Elf64_Versym *)(file + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *versions; i++)
        if (versions[i] == version)
            versions[i] = VER_NDX_GLOBAL;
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
            drop_version(version->vna_other);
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
    weaken_imports();
    need_libc_for_loader();
    const Elf64_Shdr *needs = find_section(SHT_GNU_verneed);
    Elf64_Verneed *need = (Elf64_Verneed *)(file + needs->sh_offset);
    for (Elf64_Word i = 0; i < needs->sh_info; i++) {
        loosen_versions(need, file + section_at(needs->sh_link)->sh_offset);
        need = (Elf64_Verneed *)((char *)need + need->vn_next);
    }
    return 0;
}

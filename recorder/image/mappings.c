#include "recorder/image/mappings.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "symbols/languages/rules.h"

enum {
    MAX_IDLE_FILES = 128
};

/* The kernel maps the same vDSO into every process, so our own copy will do. */
static int open_vdso(void)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd >= 0)
        (void)!write(fd, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    return fd;
}

static int keep_if_matching(int fd, const char *build_id)
{
    char found[BUILD_ID_TEXT_SIZE] = "";
    struct stat status;
    if (fd < 0)
        return -1;
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (is_file && *build_id)
        build_id_of_file(fd, found);
    if (is_file && strcmp(found, build_id) == 0)
        return fd;
    close(fd);
    return -1;
}

static int open_module(pid_t pid, const char *path, const char *build_id, bool is_program)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    if (starts_with(path, "linux-vdso."))
        return keep_if_matching(open_vdso(), build_id);
    int fd = keep_if_matching(open(path, flags), build_id);
    char other[4200];
    if (fd >= 0)
        return fd;
    /* A deleted program, or a process with a root of its own. */
    if (is_program)
        snprintf(other, sizeof other, "/proc/%d/exe", pid);
    else
        snprintf(other, sizeof other, "/proc/%d/root/%s", pid, path);
    return keep_if_matching(open(other, flags), build_id);
}

static uint32_t roles_of(const char *path)
{
    if (starts_with(path_basename(path), "libgc.") || starts_with(path_basename(path), "libgc-"))
        return ROLE_COLLECTOR | ROLE_LIBRARY;
    bool is_system = starts_with(path, "/usr/lib") || starts_with(path, "/lib") || path[0] != '/' ||
                     starts_with(path, "/usr/bin/") || starts_with(path_basename(path), "libc.so");
    return is_system ? ROLE_LIBRARY : 0;
}

/* Without a build id, a rebuilt file shows only in its inode and its time. */
static uint64_t identity_of(uint32_t module, const char *path, const char *build_id)
{
    struct stat status;
    if (*build_id || stat(path, &status) != 0)
        return module;
    uint64_t changed =
        (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
    return mix_bits(status.st_ino ^ mix_bits(changed)) << 32 | module;
}

static struct object_file *find_file(struct image *image, const char *path, const char *build_id,
                                     bool is_program)
{
    struct recorder *recorder = image->recorder;
    uint32_t module = catalog_module(&recorder->catalog, path, build_id, is_program);
    uint64_t identity = identity_of(module, path, build_id);
    struct object_file *file = (struct object_file *)map_get(&recorder->object_files, identity);
    if (!file) {
        file = calloc(1, sizeof *file);
        if (!file || !map_put(&recorder->object_files, identity, (uintptr_t)file)) {
            free(file);
            return NULL;
        }
        file->module = module;
        file->roles = roles_of(path);
        file->runtimes = runtimes_of_module(path);
        file->path = interned_text(&recorder->catalog.text, catalog_text(&recorder->catalog, path));
    }
    if (!file->symbols) {
        int fd = open_module(image->pid, path, build_id, is_program);
        file->is_missing = fd < 0;
        file->symbols = symbols_open(fd, path, NULL);
    }
    return file->symbols ? file : NULL;
}

void image_map_module(struct image *image, const struct module_message *module, const char *path)
{
    char build_id[BUILD_ID_TEXT_SIZE];
    build_id_format(module->build_id, min_u64(module->build_id_size, sizeof module->build_id),
                    build_id);
    const struct mapping *stale = image_mapping_at(image, module->start);
    if (stale)
        image_unmap_module(image, stale->start);
    struct mapping mapping = {module->start, module->end, module->bias,
                              find_file(image, path, build_id, module->is_program != 0)};
    if (catalog_check(&image->recorder->catalog,
                      mapping.file && ARRAY_PUSH(&image->mappings, mapping)))
        mapping.file->users++;
    image_forget_places(image);
}

void image_unmap_module(struct image *image, uint64_t start)
{
    ARRAY_EACH(mapping, &image->mappings) {
        if (mapping->start != start)
            continue;
        struct object_file *file = mapping->file;
        if (--file->users == 0 && image->recorder->object_files.count > MAX_IDLE_FILES) {
            symbols_close(file->symbols);
            file->symbols = NULL;
        }
        *mapping = image->mappings.items[--image->mappings.count];
        image_forget_places(image);
        return;
    }
}

const struct mapping *image_mapping_at(const struct image *image, uint64_t address)
{
    ARRAY_EACH(mapping, &image->mappings)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}

void object_files_free(struct recorder *recorder)
{
    MAP_EACH(entry, &recorder->object_files) {
        struct object_file *file = (struct object_file *)entry->value;
        symbols_close(file->symbols);
        map_free(&file->places);
        free(file);
    }
    map_free(&recorder->object_files);
}

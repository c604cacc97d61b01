#include "recorder/image/module_memory.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/module_marks.h"

enum {
    MAX_HEADER_BYTES = 4096,
    MAX_FILE_BYTES = 1 << 28,
    MAX_DYNAMIC_ENTRIES = 256,
};

union headers {
    ElfW(Ehdr) elf;
    char bytes[MAX_HEADER_BYTES];
};

static bool read_headers(int fd, uint64_t offset, const struct module_message *module,
                         union headers *headers)
{
    size_t size = module->headers_size;
    return size >= sizeof headers->elf && size <= sizeof *headers &&
           pread(fd, headers, size, (off_t)offset) == (ssize_t)size &&
           hash_of_headers(headers, size) == module->headers_hash;
}

bool has_headers_of(int fd, uint64_t offset, const struct module_message *module)
{
    union headers headers;
    return read_headers(fd, offset, module, &headers);
}

static bool copy_segment(int memory, int file, const ElfW(Phdr) * segment, uint64_t bias)
{
    char block[1 << 16];
    if (segment->p_offset > MAX_FILE_BYTES || segment->p_filesz > MAX_FILE_BYTES)
        return false;
    for (uint64_t done = 0; done < segment->p_filesz; done += sizeof block) {
        ssize_t size = (ssize_t)min_u64(sizeof block, segment->p_filesz - done);
        if (pread(memory, block, size, (off_t)(bias + segment->p_vaddr + done)) != size ||
            pwrite(file, block, size, (off_t)(segment->p_offset + done)) != size)
            return false;
    }
    return true;
}

/* The loader has added the bias to the addresses of the tables. */
static bool copy_dynamic(int memory, int file, const ElfW(Phdr) * segment, uint64_t bias)
{
    ElfW(Dyn) entries[MAX_DYNAMIC_ENTRIES];
    ssize_t size = (ssize_t)min_u64(sizeof entries, segment->p_filesz);
    if (segment->p_offset > MAX_FILE_BYTES ||
        pread(memory, entries, size, (off_t)(bias + segment->p_vaddr)) != size)
        return false;
    for (size_t i = 0; i < size / sizeof *entries; i++) {
        ElfW(Sxword) tag = entries[i].d_tag;
        if ((tag == DT_SYMTAB || tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH) &&
            entries[i].d_un.d_ptr >= bias)
            entries[i].d_un.d_ptr -= bias;
    }
    return pwrite(file, entries, size, (off_t)segment->p_offset) == size;
}

/* Writable segments are left out: they hold the program's data, and no names. */
static bool copy_module(int memory, int file, const struct module_message *module)
{
    union headers headers;
    bool ok = read_headers(memory, module->start, module, &headers) &&
              headers.elf.e_phoff < module->headers_size;
    for (uint64_t at = ok ? headers.elf.e_phoff : 0;
         ok && at + sizeof(ElfW(Phdr)) <= module->headers_size; at += sizeof(ElfW(Phdr))) {
        ElfW(Phdr) segment;
        memcpy(&segment, headers.bytes + at, sizeof segment);
        if (segment.p_type == PT_LOAD && !(segment.p_flags & PF_W))
            ok = copy_segment(memory, file, &segment, module->bias);
        else if (segment.p_type == PT_DYNAMIC)
            ok = copy_dynamic(memory, file, &segment, module->bias);
    }
    headers.elf.e_shoff = headers.elf.e_shnum = headers.elf.e_shstrndx = 0;
    return ok && has_headers_of(memory, module->start, module) &&
           pwrite(file, &headers.elf, sizeof headers.elf, 0) == sizeof headers.elf;
}

int module_from_memory(pid_t pid, const struct module_message *module)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return -1;
    int file = memfd_create("module", MFD_CLOEXEC);
    if (file >= 0 && !copy_module(memory, file, module)) {
        close(file);
        file = -1;
    }
    close(memory);
    return file;
}

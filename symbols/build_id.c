#include "symbols/build_id.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>

void build_id_format(const uint8_t *bytes, size_t size, char text[BUILD_ID_TEXT_SIZE])
{
    text[0] = '\0';
    for (size_t i = 0; i < size && 2 * i + 2 < BUILD_ID_TEXT_SIZE; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

void build_id_of_file(int fd, char text[BUILD_ID_TEXT_SIZE])
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    build_id_format(bytes, size > 0 ? (size_t)size : 0, text);
    elf_end(elf);
}

bool build_id_is_valid(const char *build_id)
{
    size_t length = strspn(build_id, "0123456789abcdef");
    return !build_id[length] && length > 2 && length < BUILD_ID_TEXT_SIZE;
}

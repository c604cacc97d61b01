#include "languages/guile/handler/code.h"

#include <elf.h>

#include "languages/guile/handler/state.h"
#include "languages/guile/handler/stubs.h"

enum {
    MAX_IMAGE_CODE_BYTES = 64 << 20,
    OPCODE_BASE_AT = 14, /* in the header of a line table */
    FILE_DETAIL_BYTES = 3,
};

static const char library_files[] =
    "ice-9/\nsrfi/\nrnrs/\nrnrs.scm\nscheme/\noop/goops\nsxml/\ntexinfo\nscripts/compile.scm\n"
    "system/base/\nsystem/vm/\nsystem/repl/\nsystem/foreign\nsystem/syntax\nsystem/xref.scm\n"
    "language/tree-il\nlanguage/cps\nlanguage/scheme/\nlanguage/bytecode\nlanguage/value/\n"
    "language/elisp/\nlanguage/ecmascript/\nweb/client.scm\nweb/http.scm\nweb/request.scm\n"
    "web/response.scm\nweb/server.scm\nweb/server/\nweb/uri.scm\nstatprof.scm\nrtprof.scm\nrtprof/"
    "\n";

uint64_t guile_remember(uint64_t key, uint64_t (*compute)(uint64_t key))
{
    struct memo *memo = &guile.tables->memos[scramble(key) % GUILE_MEMO_SLOTS];
    uint64_t value;
    if (!memo_read(memo, key, &value))
        memo_write(memo, key, value = compute(key));
    return value;
}

static bool image_holds(const struct guile_image *image, uintptr_t address)
{
    return address < image->end && address >= image->start;
}

static const struct guile_image *image_at(uintptr_t address)
{
    size_t count = guile.tables->image_count;
    for (size_t i = 0; i < count && i < GUILE_MAX_IMAGES; i++)
        if (image_holds(&guile.tables->images[i], address))
            return &guile.tables->images[i];
    return NULL;
}

bool guile_is_known_bytecode(uintptr_t address)
{
    return image_at(address) != NULL;
}

bool guile_is_library_code(uintptr_t address)
{
    const struct guile_image *image = image_at(address);
    return image && image->is_library;
}

bool guile_is_evaluator(uintptr_t address)
{
    const struct guile_image *evaluator = guile.tables->evaluator;
    return evaluator && image_holds(evaluator, address);
}

/* Bytecode follows its image's header directly. */
static const Elf64_Ehdr *header_before(uintptr_t address)
{
    struct page_check check = {0};
    const char *start = (const char *)(address & ~(uintptr_t)7);
    for (const char *at = start; start - at < MAX_IMAGE_CODE_BYTES && can_read(&check, at, 8);
         at -= 8)
        if (memcmp(at, ELFMAG, SELFMAG) == 0 && (uint8_t)at[EI_OSABI] == ELFOSABI_STANDALONE)
            return can_read(&check, at, sizeof(Elf64_Ehdr)) ? (const Elf64_Ehdr *)at : NULL;
    return NULL;
}

struct layout {
    size_t size;
    struct range code;
    bool is_evaluator, is_library;
};

static bool is_library_file(const char *file)
{
    for (const char *next = library_files, *end; (end = strchr(next, '\n')); next = end + 1)
        if (strncmp(file, next, (size_t)(end - next)) == 0)
            return true;
    return false;
}

/* Guile lists no directories, so the files follow the lengths of the opcodes and one NUL. */
static void judge_files(const char *table, size_t size, struct layout *layout)
{
    const char *end = table + size;
    const char *file = table + OPCODE_BASE_AT + (uint8_t)table[OPCODE_BASE_AT] + 1;
    for (bool is_first = true; file < end && *file; is_first = false) {
        size_t length = strnlen(file, (size_t)(end - file));
        if (file + length == end)
            return;
        layout->is_evaluator |= is_first && strcmp(file, "ice-9/eval.scm") == 0;
        layout->is_library = (is_first || layout->is_library) && is_library_file(file);
        file += length + 1 + FILE_DETAIL_BYTES;
    }
}

static bool read_layout(const Elf64_Ehdr *header, struct layout *layout)
{
    struct page_check check = {0};
    const char *base = (const char *)header;
    const Elf64_Shdr *sections = (const void *)(base + header->e_shoff);
    if (header->e_shstrndx >= header->e_shnum ||
        !can_read(&check, sections, header->e_shnum * sizeof *sections))
        return false;
    const Elf64_Shdr *names = &sections[header->e_shstrndx];
    if (!can_read(&check, base + names->sh_offset, names->sh_size))
        return false;
    layout->size = header->e_shoff + header->e_shnum * sizeof *sections;
    for (const Elf64_Shdr *each = sections; each < sections + header->e_shnum; each++) {
        const char *name =
            each->sh_name < names->sh_size ? base + names->sh_offset + each->sh_name : "";
        const char *bytes = base + each->sh_offset;
        if (each->sh_offset + each->sh_size > layout->size)
            layout->size = each->sh_offset + each->sh_size;
        if (strcmp(name, ".rtl-text") == 0)
            layout->code = (struct range){(uintptr_t)bytes, (uintptr_t)bytes + each->sh_size};
        if (strcmp(name, ".debug_line") == 0 && each->sh_size > OPCODE_BASE_AT &&
            can_read(&check, bytes, each->sh_size))
            judge_files(bytes, each->sh_size, layout);
    }
    return can_read(&check, base + layout->size - 1, 1);
}

/* Two threads may both add an image, which does no harm. */
static bool add_image_around(uintptr_t address)
{
    const Elf64_Ehdr *header = header_before(address);
    struct layout layout = {0};
    if (!header || !read_layout(header, &layout) || !range_holds(layout.code, address))
        return false;
    rtprof_code_add_image(header, layout.size, library_files);
    size_t index = guile.tables->image_count++;
    if (index >= GUILE_MAX_IMAGES)
        return true;
    struct guile_image *image = &guile.tables->images[index];
    image->start = layout.code.start;
    image->is_library = layout.is_library;
    image->end = layout.code.end;
    if (layout.is_evaluator)
        guile.tables->evaluator = image;
    return true;
}

static rtprof_frame compiled_frame(uintptr_t address)
{
    if (!guile_is_library_code(address))
        guile.tables->has_new_code = true;
    return rtprof_frame_at(address);
}

static rtprof_frame find_frame(uint64_t address)
{
    const uint32_t *instruction = (const uint32_t *)(address & ~(uintptr_t)3);
    if (guile_is_known_bytecode(address))
        return compiled_frame(address);
    if (!rtprof_is_readable(address))
        return NOT_BYTECODE;
    if (range_holds(guile.library, address) && address % sizeof *instruction == 0 &&
        *instruction == OP_HALT)
        return RETURN_TO_C;
    rtprof_frame stub = guile_stub_frame(instruction);
    return stub || !add_image_around(address) ? stub : compiled_frame(address);
}

rtprof_frame guile_frame_at(uintptr_t address)
{
    return address >> 56 ? NOT_BYTECODE : guile_remember(address, find_frame);
}

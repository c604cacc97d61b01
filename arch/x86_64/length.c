#include "arch/x86_64/length.h"

#include <string.h>

enum {
    LONGEST_INSTRUCTION = 15
};

/* What follows each opcode, 16 to a row:
 *   .  nothing       m  ModRM            B  ModRM, imm8       Z  ModRM, imm16 or 32
 *   b  imm8          z  imm16 or 32      v  imm16, 32 or 64   o  an absolute address
 *   e  imm16, imm8   c  rel32 (a call)   t  ModRM, and an immediate if it is TEST
 *   j  rel8          J  rel32            r  nothing           R  imm16 (these four end a block)
 *   f  ModRM, and may be a jump          p  a prefix          ?  invalid, or an escape */
static const char one_byte_forms[] = "mmmmbz??mmmmbz??"
                                     "mmmmbz??mmmmbz??"
                                     "mmmmbzp?mmmmbzp?"
                                     "mmmmbzp?mmmmbzp?"
                                     "pppppppppppppppp"
                                     "................"
                                     "???mppppzZbB...."
                                     "jjjjjjjjjjjjjjjj"
                                     "BZ?Bmmmmmmmmmmmm"
                                     "..........?....."
                                     "oooo....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBRr??BZe.Rrrb?r"
                                     "mmmm???.mmmmmmmm"
                                     "jjjjbbbbcJ?j...."
                                     "p.ppr.tt......mf";

/* After 0x0f. */
static const char two_byte_forms[] = "mmmm?.....?r?m.?"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmm????mmmmmmmm"
                                     "......?.????????"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.????mmmm"
                                     "JJJJJJJJJJJJJJJJ"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBm??...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

struct decoding {
    const uint8_t *at;
    bool is_16_bit, is_64_bit, has_short_address;
    uint8_t opcode;
    unsigned extension; /* the ModRM byte's middle field */
    const uint8_t *relative_operand;
};

static void read_prefixes(struct decoding *decoding, const uint8_t *end)
{
    for (; decoding->at < end && one_byte_forms[*decoding->at] == 'p'; decoding->at++) {
        decoding->is_16_bit |= *decoding->at == 0x66;
        decoding->has_short_address |= *decoding->at == 0x67;
        decoding->is_64_bit = (*decoding->at & 0xf8) == 0x48;
    }
}

/* `map` is 1 for the opcodes after 0x0f, 2 after 0x0f38 and 3 after 0x0f3a. */
static int read_mapped_opcode(struct decoding *decoding, unsigned map, size_t bytes_before)
{
    decoding->at += bytes_before;
    decoding->opcode = *decoding->at++;
    return map == 1 ? two_byte_forms[decoding->opcode] : map == 3 ? 'B' : 'm';
}

static int read_opcode(struct decoding *decoding)
{
    const uint8_t *at = decoding->at;
    if (at[0] == 0x0f && (at[1] == 0x38 || at[1] == 0x3a))
        return read_mapped_opcode(decoding, at[1] == 0x38 ? 2 : 3, 2);
    if (at[0] == 0x0f)
        return read_mapped_opcode(decoding, 1, 1);
    if (at[0] == 0xc5)
        return read_mapped_opcode(decoding, 1, 2);
    if (at[0] == 0xc4)
        return read_mapped_opcode(decoding, at[1] & 0x1fU, 3);
    if (at[0] == 0x62) {
        int form = read_mapped_opcode(decoding, at[1] & 7U, 4);
        return form == 'B' ? 'B' : 'm';
    }
    decoding->opcode = *decoding->at++;
    return one_byte_forms[decoding->opcode];
}

static void read_modrm(struct decoding *decoding)
{
    uint8_t modrm = *decoding->at++;
    unsigned mode = modrm >> 6, base = modrm & 7U;
    decoding->extension = modrm >> 3 & 7U;
    if (mode == 0 && base == 5)
        decoding->relative_operand = decoding->at;
    if (mode != 3 && base == 4)
        base = *decoding->at++ & 7U;
    decoding->at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
}

static size_t immediate_size(const struct decoding *decoding, int form)
{
    size_t word = decoding->is_16_bit && !decoding->is_64_bit ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'R':
        return 2;
    case 'e':
        return 3;
    case 'c':
    case 'J':
        return 4;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return decoding->is_64_bit ? 8 : word;
    case 'o':
        return decoding->has_short_address ? 4 : 8;
    case 't':
        return decoding->extension > 1 ? 0 : decoding->opcode == 0xf6 ? 1 : word;
    default:
        return 0;
    }
}

struct instruction instruction_decode(const uint8_t *code, size_t available)
{
    /* A padded copy saves a bounds check on every byte. */
    uint8_t bytes[3 * LONGEST_INSTRUCTION] = {0};
    size_t size = available < LONGEST_INSTRUCTION ? available : LONGEST_INSTRUCTION;
    memcpy(bytes, code, size);
    struct decoding decoding = {.at = bytes};
    read_prefixes(&decoding, bytes + size);
    int form = read_opcode(&decoding);
    if (strchr("mBZtf", form))
        read_modrm(&decoding);
    size_t length = (size_t)(decoding.at - bytes) + immediate_size(&decoding, form);
    bool is_indirect_jump = form == 'f' && (decoding.extension == 4 || decoding.extension == 5);
    bool is_indirect_call = form == 'f' && (decoding.extension == 2 || decoding.extension == 3);
    return (struct instruction){
        .length = form == '?' || length > size ? 0 : length,
        .ends_block = is_indirect_jump || strchr("jJrR", form),
        .is_call = is_indirect_call || form == 'c',
        .relative_operand =
            decoding.relative_operand ? (uint8_t)(decoding.relative_operand - bytes) : 0};
}

#include "arch/disassembly.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <string.h>

#include "base/common.h"

enum {
    LONGEST_INSTRUCTION = 15,
    LONGEST_CALL = 6,
    SHORTEST_CALL = 4,
};

/* The instruction is good until the next call. */
static const cs_insn *decode(const struct machine_code *code, uint64_t address)
{
    static struct {
        csh handle;
        cs_insn *instruction;
    } engines[2];
    bool is_arm = code->machine == EM_AARCH64;
    __typeof__(*engines) *engine = &engines[is_arm];
    if (!engine->handle &&
        cs_open(is_arm ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm ? CS_MODE_ARM : CS_MODE_64,
                &engine->handle) == CS_ERR_OK) {
        cs_option(engine->handle, CS_OPT_DETAIL, CS_OPT_ON);
        engine->instruction = cs_malloc(engine->handle);
    }
    if (!engine->instruction || address < code->start || address >= code->end)
        return NULL;
    /* A copy, since reading a file that was cut short leaves by a jump. */
    uint8_t bytes[LONGEST_INSTRUCTION];
    size_t size = min_u64(sizeof bytes, code->end - address);
    const uint8_t *at = memcpy(bytes, code->bytes + (address - code->start), size);
    return cs_disasm_iter(engine->handle, &at, &size, &address, engine->instruction)
               ? engine->instruction
               : NULL;
}

static bool is_in_group(const cs_insn *instruction, uint8_t group)
{
    return memchr(instruction->detail->groups, group, instruction->detail->groups_count);
}

static uint64_t x86_slot(const cs_insn *instruction)
{
    const cs_x86_op *operand = instruction->detail->x86.operands;
    bool is_slot = operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP;
    return is_slot ? instruction->address + instruction->size + (uint64_t)operand->mem.disp : 0;
}

static struct decoded describe_x86(const cs_insn *instruction)
{
    const cs_x86_op *operand = instruction->detail->x86.operands;
    unsigned id = instruction->id;
    if (id == X86_INS_CALL)
        return (struct decoded){instruction->size, false,
                                operand->type == X86_OP_IMM ? (uint64_t)operand->imm
                                                            : x86_slot(instruction)};
    return (struct decoded){instruction->size,
                            is_in_group(instruction, CS_GRP_JUMP) ||
                                is_in_group(instruction, CS_GRP_RET) || id == X86_INS_UD2 ||
                                id == X86_INS_INT3 || id == X86_INS_HLT,
                            0};
}

static struct decoded describe_arm(const cs_insn *instruction)
{
    unsigned id = instruction->id;
    if (id == ARM64_INS_BL || id == ARM64_INS_BLR)
        return (struct decoded){
            instruction->size, false,
            id == ARM64_INS_BL ? (uint64_t)instruction->detail->arm64.operands->imm : 0};
    return (struct decoded){
        instruction->size,
        is_in_group(instruction, CS_GRP_JUMP) || id == ARM64_INS_RET || id == ARM64_INS_BRK, 0};
}

struct decoded disassemble(const struct machine_code *code, uint64_t address)
{
    const cs_insn *instruction = decode(code, address);
    if (!instruction)
        return (struct decoded){0};
    return (code->machine == EM_AARCH64 ? describe_arm : describe_x86)(instruction);
}

struct decoded disassemble_call_before(const struct machine_code *code, uint64_t address)
{
    for (size_t length = SHORTEST_CALL; length <= LONGEST_CALL; length++) {
        struct decoded call = disassemble(code, address - length);
        if (call.length == length && call.callee)
            return call;
    }
    return (struct decoded){0};
}

uint64_t disassemble_stub(const struct machine_code *code)
{
    uint64_t page = 0;
    const cs_insn *instruction;
    for (uint64_t at = code->start; (instruction = decode(code, at)); at += instruction->size) {
        const cs_arm64_op *operands = instruction->detail->arm64.operands;
        if (code->machine != EM_AARCH64) {
            if (instruction->id == X86_INS_JMP)
                return x86_slot(instruction);
        } else if (instruction->id == ARM64_INS_ADRP) {
            page = (uint64_t)operands[1].imm;
        } else if (instruction->id == ARM64_INS_LDR && page) {
            return page + (uint64_t)operands[1].mem.disp;
        }
    }
    return 0;
}

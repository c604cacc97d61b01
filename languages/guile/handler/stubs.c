#include "languages/guile/handler/stubs.h"

#include "languages/guile/handler/state.h"
#include "languages/guile/handler/values.h"

enum {
    MAX_STUB_WORDS = 32,
    SUBR_NAME_WORD = 3
};

static rtprof_frame library_frame(const char *name, uint32_t more_roles)
{
    return rtprof_frame_named(
        &(struct rtprof_procedure){.name = name, .roles = RTPROF_ROLE_LIBRARY | more_roles});
}

static rtprof_frame builtin_frame(void)
{
    return library_frame("[vm builtin]", RTPROF_ROLE_PLUMBING);
}

static rtprof_frame primitive_frame(struct value symbol)
{
    char name[HOST_NAME_BYTES];
    return value_text(symbol, name) ? library_frame(name, 0) : builtin_frame();
}

rtprof_frame guile_shared_stub_frame(scm_t_bits procedure, bool is_own_thread)
{
    struct memo *memo = &guile.tables->primitives[scramble(procedure) % GUILE_MEMO_SLOTS];
    rtprof_frame frame;
    if (procedure && memo_read(memo, procedure, &frame))
        return frame;
    struct value subr = value_anywhere(procedure, SUBR_NAME_WORD + 1, is_own_thread);
    if (!value_is(subr, scm_tc7_program) || !(subr.tag & SCM_F_PROGRAM_IS_PRIMITIVE))
        return builtin_frame();
    frame = primitive_frame(value_field(subr, SUBR_NAME_WORD));
    memo_write(memo, procedure, frame);
    return frame;
}

#if SCM_MAJOR_VERSION == 3

/* scm_subr_name only indexes a table by the instruction, so a procedure made up here will do. */
static struct value name_called_by(const uint32_t *subr_call)
{
    const scm_t_bits procedure[] = {scm_tc7_program, (scm_t_bits)subr_call};
    return value_at(SCM_UNPACK(guile.subr_name(SCM_PACK(procedure))), true);
}

/* Every function begins with an instruction that points to this. A stub has it right behind. */
struct jit_data {
    const void *machine_code;
    uint32_t counter;
    int32_t start, end;
};

/* The end of the stub that begins at `code`, or NULL if none does. */
static const uint32_t *stub_end(struct page_check *check, const uint32_t *code)
{
    if (code[0] != OP_INSTRUMENT_ENTRY || code[1] > MAX_STUB_WORDS)
        return NULL;
    const struct jit_data *data = (const void *)(code + code[1]);
    bool is_stub = can_read(check, data, sizeof *data) &&
                   data->start == -(int32_t)(code[1] * sizeof *code) &&
                   (data->end == 0 || data->end == -(int32_t)sizeof *code);
    return is_stub ? (const uint32_t *)((const char *)data + data->end) : NULL;
}

rtprof_frame guile_stub_frame(const uint32_t *instruction)
{
    if (range_holds(guile.library, (uintptr_t)instruction))
        return builtin_frame();
    struct page_check check = {0};
    const uint32_t *code = instruction + 1;
    const uint32_t *end = NULL;
    while (!end && --code > instruction - MAX_STUB_WORDS &&
           can_read(&check, code, 2 * sizeof *code))
        end = stub_end(&check, code);
    if (!end || instruction >= end)
        return 0;
    for (code += 2; code < end; code++) {
        if ((*code & 0xff) == OP_SUBR_CALL)
            return primitive_frame(name_called_by(code));
        if (*code == OP_ABORT)
            return library_frame("abort-to-prompt", 0);
    }
    return builtin_frame();
}

#else

rtprof_frame guile_stub_frame(const uint32_t *instruction)
{
    if (!range_holds(guile.library, (uintptr_t)instruction))
        return 0;
    return *instruction == OP_ABORT ? library_frame("abort-to-prompt", 0) : SHARED_STUB;
}

#endif

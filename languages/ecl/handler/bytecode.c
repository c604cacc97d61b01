#include "languages/ecl/handler/bytecode.h"

#include "languages/ecl/handler/bindings.h"
#include "languages/ecl/handler/places.h"

enum {
    MEMO_SLOTS = 4096,
    DEEPEST_BLOCK = 4,
};

static struct memo *memos;

bool bytecode_prepare(void)
{
    memos = map_table(MEMO_SLOTS * sizeof *memos);
    return memos != NULL;
}

struct method_search {
    struct binding_search search;
    cl_object function, method;
};

static void note_method(struct binding_search *search, const struct binding *binding)
{
    struct method_search *own = (struct method_search *)search;
    if (binding->function == own->function)
        own->method = binding->method;
}

static cl_object last_of(struct reader *reader, cl_object list)
{
    cl_object last = ECL_NIL;
    EACH_PAIR(pair, reader, list)
    last = ECL_CONS_CAR(pair);
    return last;
}

/* A method that closes over call-next-method has no name, but its body ends in a block that has. */
static cl_object block_name(struct reader *reader, cl_object form)
{
    for (int depth = 0; depth < DEEPEST_BLOCK; depth++) {
        form = last_of(reader, form);
        if (is_symbol_named(reader, head_of(reader, form), "BLOCK"))
            return head_of(reader, rest_of(reader, form));
    }
    return ECL_NIL;
}

static cl_object method_of(struct reader *reader, cl_object function)
{
    struct method_search own = {
        .search.visit = note_method, .function = function, .method = ECL_NIL};
    cl_object name = function->bytecodes.name;
    name = Null(name) ? block_name(reader, function->bytecodes.definition) : name;
    if (!Null(name))
        bindings_of(&own.search, is_pair(reader, name) ? last_of(reader, name) : name);
    return own.method;
}

static rtprof_frame name_function(cl_object function)
{
    struct reader reader = {0};
    struct printed name = {0};
    const struct ecl_bytecodes *code = &function->bytecodes;
    /* What ECL calls a form that is evaluated. */
    if (is_symbol_named(&reader, code->name, "BYTECODES") &&
        code->name->symbol.hpack == ecl.core->system_package)
        return frame_in_file(&reader, "[top level]", code->file, ECL_NIL);
    /* What CLOS makes of a method combination is dispatch. */
    if (is_symbol_named(&reader, head_of(&reader, head_of(&reader, code->definition)),
                        ".COMBINED-METHOD-ARGS."))
        return 0;
    cl_object method = method_of(&reader, function);
    if (!Null(method))
        print_method(&name, &reader, method);
    else if (!Null(code->name))
        print_name(&name, &reader, code->name);
    else if (is_pair(&reader, code->definition))
        print_lambda(&name, &reader, code->definition);
    else
        print_text(&name, "lambda");
    return frame_in_file(&reader, name.text, code->file, code->file_position);
}

/* A function may be collected, but its successor will not have all of these. */
static uint64_t key_of(cl_object function)
{
    const struct ecl_bytecodes *code = &function->bytecodes;
    uint64_t key = scramble(scramble((uintptr_t)function) + (uintptr_t)code->name);
    key = scramble(scramble(key + (uintptr_t)code->file) + (uintptr_t)code->file_position);
    return scramble(scramble(key + (uintptr_t)code->definition) + (uintptr_t)code->code);
}

rtprof_frame bytecode_frame(struct reader *reader, cl_object function)
{
    if (!IS(reader, function, bytecodes))
        return 0;
    uint64_t key = key_of(function);
    rtprof_frame frame;
    if (!memo_read(&memos[key % MEMO_SLOTS], key, &frame))
        memo_write(&memos[key % MEMO_SLOTS], key, frame = name_function(function));
    return frame;
}

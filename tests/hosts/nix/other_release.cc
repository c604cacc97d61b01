// Has the classes of Nix's syntax tree, but none of the tables of a known release. With NO_BINDING
// it also has other virtual functions, as Lix has.
#include <dlfcn.h>
#include <gc.h>

#include <cstdio>

namespace nix
{
struct Expr {
    virtual ~Expr() = default;
    virtual const char *show() = 0;
#ifndef NO_BINDING
    virtual void bindVars(long *state) = 0;
#endif
    virtual long eval(long *state) = 0;
    virtual long maybeThunk()
    {
        return 0;
    }
    virtual void setName(const char *)
    {
    }
    Expr *next = nullptr; // NOLINT(misc-non-private-member-variables-in-classes): as Nix's
};

#define MEMBERS(name)                                                                              \
    const char *show() override                                                                    \
    {                                                                                              \
        return #name;                                                                              \
    }                                                                                              \
    void bindVars(long *state)                                                                     \
    {                                                                                              \
        *state += __LINE__;                                                                        \
        if (next)                                                                                  \
            BIND(next, state);                                                                     \
    }                                                                                              \
    long eval(long *state) override                                                                \
    {                                                                                              \
        return (GC_MALLOC(100000) ? __LINE__ : 0) + (next ? next->eval(state) : *state);           \
    }
#ifdef NO_BINDING
#define BIND(node, state) (void)0
#else
#define BIND(node, state) node->bindVars(state)
#endif

Expr *tree;

template <class Node> bool add()
{
    Expr *node = new Node;
    node->next = tree;
    tree = node;
    return true;
}

#define CLASS(name)                                                                                \
    struct name : Expr {                                                                           \
        MEMBERS(name)                                                                              \
    };                                                                                             \
    bool has_##name = add<name>();

struct ExprVar : Expr {
    MEMBERS(ExprVar)
    long maybeThunk() override
    {
        return 1;
    }
};
bool has_variable = add<ExprVar>();

CLASS(ExprCall)
CLASS(ExprLet)
CLASS(ExprAttrs)
CLASS(ExprList)
CLASS(ExprWith)
CLASS(ExprIf)
CLASS(ExprOpNot)
CLASS(ExprOpHasAttr)
CLASS(ExprSelect)
CLASS(ExprAssert)
CLASS(ExprOpEq)
CLASS(ExprOpNEq)
CLASS(ExprOpAnd)
CLASS(ExprOpOr)
CLASS(ExprOpImpl)
CLASS(ExprOpUpdate)
CLASS(ExprOpConcatLists)
CLASS(ExprConcatStrings)
CLASS(ExprLambda)
} // namespace nix

// Prints its result, and whether every vtable's slots still point into the program.
int main()
{
    static long state[8192];
    GC_INIT();
    BIND(nix::tree, state);
    long sum = 0, foreign = 0;
    for (int i = 0; i < 20; i++)
        sum += nix::tree->eval(state);
    for (nix::Expr *node = nix::tree; node; node = node->next)
        for (int slot = 0; slot < 6; slot++) {
            Dl_info own, found;
            dladdr(state, &own);
            dladdr((*reinterpret_cast<void ***>(node))[slot], &found);
            foreign += found.dli_fbase != own.dli_fbase;
        }
    printf("sum %ld\nforeign %ld\n", sum, foreign);
}

#include "languages/guile/module/extension.h"

SCM make_primitive(const char *name, int arity, scm_t_subr function)
{
    return scm_c_make_gsubr(name, arity, 0, 0, function);
}

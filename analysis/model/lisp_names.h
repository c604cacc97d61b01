/* A Lisp name is recorded with the package of each symbol, and perhaps a comment that keeps it
 * apart from others that read alike. */
#ifndef ANALYSIS_MODEL_LISP_NAMES_H
#define ANALYSIS_MODEL_LISP_NAMES_H

#include <stdbool.h>

/* Without the comment, from malloc; NULL when memory ran out. */
char *lisp_shorten(const char *name, bool keeps_packages);

#endif

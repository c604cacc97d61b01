/* Reads the latest profile into plain Scheme data. Each primitive gives #f when there is none. */
#ifndef LANGUAGES_GUILE_MODULE_QUERIES_H
#define LANGUAGES_GUILE_MODULE_QUERIES_H

void define_query_primitives(void);

#endif

/* Labels and annotations. The primitives return whether the library took the text. */
#ifndef LANGUAGES_GUILE_MODULE_CONTEXT_H
#define LANGUAGES_GUILE_MODULE_CONTEXT_H

void define_context_primitives(void);

#endif

/* Crystal keeps no table of its classes. This makes one from the code that allocates them. */
#ifndef LANGUAGES_CRYSTAL_CLASSES_H
#define LANGUAGES_CRYSTAL_CLASSES_H

#include "languages/crystal/program.h"

/* Fills in crystal.classes. False when memory ran out. */
bool classes_find(const struct program *program);

#endif

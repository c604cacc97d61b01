/* Included before every file where glibc is 2.38 or later. There _GNU_SOURCE turns strtol and
 * sscanf into new functions, only so that they read "0b101". What we load into a program on an
 * older glibc cannot import those. */
#include <features.h>

#undef __GLIBC_USE_C2X_STRTOL
#undef __GLIBC_USE_C23_STRTOL
#define __GLIBC_USE_C2X_STRTOL 0
#define __GLIBC_USE_C23_STRTOL 0

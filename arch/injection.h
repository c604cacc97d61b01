/* The code that rt-record puts into a running process, and a traced thread's registers. */
#ifndef ARCH_INJECTION_H
#define ARCH_INJECTION_H

#include "arch/x86_64/injection.h"

#endif

/* Hooks the collector's fast paths too, while another probe wants exact bytes. */
#ifndef GCPROF_EXACT_BYTES_H
#define GCPROF_EXACT_BYTES_H

#include "runtime/handler/probe.h"

extern const struct probe exact_bytes_probe;

#endif

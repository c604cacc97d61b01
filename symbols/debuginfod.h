/* elfutils' client for debug file servers. It brings libcurl and a TLS library with it, so it is
 * loaded only for those who name a server. */
#ifndef SYMBOLS_DEBUGINFOD_H
#define SYMBOLS_DEBUGINFOD_H

#include "base/error.h"

/* Asks the servers in DEBUGINFOD_URLS, if there are any. Leaves a message in `trouble`, and asks no
 * more, when they fail in any other way than by not having the file. */
int debuginfod_fetch(const char *build_id, struct error *trouble);

#endif

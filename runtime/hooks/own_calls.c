#include "runtime/hooks/own_calls.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>

#include "base/text.h"
#include "runtime/handler/state.h"
#include "runtime/hooks/got.h"

/* Not what a hook passes on for the host, nor what makes threads, mappings or malloc's blocks. */
static const char *const prefixes[] = {
    "mem",   "str",    "stp",   "explicit_bzero", "snprintf",   "vsnprintf",  "pthread_mutex_",
    "sem_",  "clone",  "wait4", "clock_get",      "getr",       "sigfillset", "sigemptyset",
    "open",  "close",  "read",  "write",          "pread",      "pwrite",     "stat",
    "pipe2", "socket", "poll",  "connect",        "recv",       "sendmsg",    "getsockopt",
    "__mem", "__str",  "__stp", "process_vm_",    "setsockopt",
};

bool function_is_libcs(void *function)
{
    struct dl_find_object found, libc;
    return _dl_find_object(function, &found) == 0 &&
           _dl_find_object(gnu_get_libc_version, &libc) == 0 &&
           found.dlfo_link_map == libc.dlfo_link_map;
}

static void *find_in_libc(const char *symbol)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    return libc ? dlsym(libc, symbol) : NULL;
}

static void *choose(const char *symbol, void *bound)
{
    if (function_is_libcs(bound))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(symbol, prefixes[i]))
            return find_in_libc(symbol);
    return NULL;
}

void own_calls_bind_to_libc(void)
{
    got_rebind_module((uintptr_t)&agent, choose);
}

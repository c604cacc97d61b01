#include "runtime/hooks/own_calls.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <string.h>

#include "base/text.h"
#include "runtime/handler/state.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/hooks/got.h"

/* Not what a hook passes on for the host, nor what makes threads, mappings or malloc's blocks. */
static const char *const prefixes[] = {
    "mem",   "str",    "stp",   "explicit_bzero", "snprintf",   "vsnprintf",  "pthread_mutex_",
    "sem_",  "clone",  "wait4", "clock_get",      "getr",       "sigfillset", "sigemptyset",
    "open",  "close",  "read",  "write",          "pread",      "pwrite",     "stat",
    "pipe2", "socket", "poll",  "connect",        "recv",       "sendmsg",    "getsockopt",
    "__mem", "__str",  "__stp", "process_vm_",    "setsockopt",
};

#pragma weak gnu_get_libc_version

const char *glibc_version(void)
{
    return gnu_get_libc_version ? gnu_get_libc_version() : NULL;
}

bool libc_is_unfit(void)
{
    return !glibc_version() || strverscmp(glibc_version(), OLDEST_LIBC) < 0;
}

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

/* An executable that takes a function's address without PIE lends it that of its own stub. A slot
 * for a pointer, or any slot under -fno-plt, is bound there, and so leads back to our hook. */
static void *pass_programs_stub(const char *symbol, void *bound)
{
    if (!bound || dynamic_find_beside((uintptr_t)bound, symbol))
        return NULL;
    void *first = dynamic_find_anywhere(symbol);
    return first && function_is_libcs(first) ? find_in_libc(symbol) : first;
}

static void *choose(const char *symbol, void *bound)
{
    /* An import that has lost its version gets the oldest, and this one's has other arguments. */
    if (function_is_libcs(bound))
        return strcmp(symbol, "timer_create") == 0 ? find_in_libc(symbol) : NULL;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(symbol, prefixes[i]))
            return find_in_libc(symbol);
    return pass_programs_stub(symbol, bound);
}

static void *do_nothing(void)
{
    return NULL;
}

static int find_no_object(void)
{
    return -1;
}

/* A program may call the agent's public functions, whether or not it is recorded. */
static void *fill_if_missing(const char *symbol, void *bound)
{
    if (bound)
        return NULL;
    return strcmp(symbol, "_dl_find_object") == 0 ? (void *)find_no_object : (void *)do_nothing;
}

void own_calls_bind_to_libc(void)
{
    if (glibc_version())
        got_rebind_module((uintptr_t)&agent, libc_is_unfit() ? fill_if_missing : choose);
}

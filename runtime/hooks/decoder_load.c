#include "runtime/hooks/decoder_load.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/handler/unwind/decoder.h"
#include "runtime/handler/unwind/unwind.h"
#include "runtime/hooks/got.h"

#define QUOTED(name) #name
#define LOOK_UP(handle, name) dlsym(handle, QUOTED(name))

static void never_called(void)
{
}

static uintptr_t find_fiber_return(void)
{
    uintptr_t stack[64];
    ucontext_t context;
    if (getcontext(&context) != 0)
        return 0;
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = NULL;
    makecontext(&context, never_called, 0);
    return context_return_address(&context);
}

// NOLINTNEXTLINE(readability-non-const-parameter): pipe2's signature
static int refuse_pipe(int fds[2], int flags)
{
    (void)fds, (void)flags;
    errno = EMFILE;
    return -1;
}

/* libunwind only tries whether this call works, and systemd's usual filter kills for it. */
static int pretend_mincore(void *start, size_t size, unsigned char *pages)
{
    (void)start, (void)size;
    *pages = 1;
    return 0;
}

/* libunwind opens a pipe on first use, which would take two of the host's descriptors. Only its
 * local unwinder needs that, and it opens the pipe again when it finds none. */
static void initialise_without_pipe(void *handle)
{
    __typeof__(&unw_get_accessors) get_accessors = LOOK_UP(handle, unw_get_accessors);
    const struct hook hooks[] = {HOOK(pipe2, refuse_pipe), HOOK(mincore, pretend_mincore)};
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        got_patch_module((uintptr_t)get_accessors, &hooks[i]);
    get_accessors(NULL);
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        got_restore_module((uintptr_t)get_accessors, &hooks[i]);
}

/* libunwind blocks signals around each of its locks. Ours are blocked already, and those system
 * calls would be a third of what a rule costs. The host may use the same library. This
 * hook stays, as libunwind does. */
static int change_mask_for_host_only(int how, const sigset_t *mask, sigset_t *previous)
{
    return decoder_is_running() ? 0 : sigprocmask(how, mask, previous);
}

static bool look_up_functions(void *handle)
{
    libunwind.init_remote = LOOK_UP(handle, unw_init_remote);
    libunwind.step = LOOK_UP(handle, unw_step);
    libunwind.get_reg = LOOK_UP(handle, unw_get_reg);
    libunwind.get_save_loc = LOOK_UP(handle, unw_get_save_loc);
    libunwind.is_signal_frame = LOOK_UP(handle, unw_is_signal_frame);
    libunwind.search_table = dlsym(handle, LIBUNWIND_SEARCH_TABLE);
    return libunwind.init_remote && libunwind.step && libunwind.get_reg && libunwind.get_save_loc &&
           libunwind.is_signal_frame && libunwind.search_table;
}

/* The program's loader may search neither the library cache nor the system's folders, as in a Nix
 * or Guix store. It takes what a library needs from those that are loaded already. */
static void *open_libunwind(void)
{
    static const char *const paths[] = {LIBUNWIND_FOLDER "/liblzma.so.5",
                                        LIBUNWIND_FOLDER "/libunwind.so.8",
                                        LIBUNWIND_FOLDER "/" LIBUNWIND_FILE};
    void *handle = dlopen(LIBUNWIND_FILE, RTLD_NOW | RTLD_LOCAL);
    if (handle)
        return handle;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        handle = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL);
    return handle;
}

bool decoder_load(struct error *error)
{
    if (libunwind.space)
        return true;
    void *handle = open_libunwind();
    if (!handle || !look_up_functions(handle))
        return FAIL(error, "cannot load " LIBUNWIND_FILE " (%s); install libunwind", dlerror());
    __typeof__(&unw_create_addr_space) create = LOOK_UP(handle, unw_create_addr_space);
    __typeof__(&unw_set_caching_policy) set_caching = LOOK_UP(handle, unw_set_caching_policy);
    initialise_without_pipe(handle);
    got_patch_module((uintptr_t)create, &(struct hook)HOOK(sigprocmask, change_mask_for_host_only));
    unw_addr_space_t space = create(&decoder_accessors, 0);
    if (!space || !unwind_prepare())
        return FAIL_NO_MEMORY(error);
    set_caching(space, UNW_CACHE_NONE);
    libunwind.fiber_return = find_fiber_return();
    libunwind.space = space;
    return true;
}

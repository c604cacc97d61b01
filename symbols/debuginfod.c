#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/debug_files.h"

struct client {
    void *handle;
    /* A size of 0 means that the build id is in hex. Returns a descriptor or a negated errno. */
    int (*find)(void *handle, const char *build_id, int size, char **path);
};

static bool open_client(struct client *client)
{
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    client->find = dlsym(library, "debuginfod_find_debuginfo");
    client->handle = begin && client->find ? begin() : NULL;
    return client->handle != NULL;
}

int debuginfod_fetch(const char *build_id, struct error *trouble)
{
    static struct client client;
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !servers[strspn(servers, " ")] || *trouble->message)
        return -1;
    if (!client.handle && !open_client(&client)) {
        error_format(trouble, "DEBUGINFOD_URLS is set, but libdebuginfod.so.1 cannot be loaded; "
                              "install it (Debian: libdebuginfod1).");
        return -1;
    }
    char *path = NULL;
    int fd = client.find(client.handle, build_id, 0, &path);
    if (fd < 0 && fd != -ENOENT)
        error_format(trouble, "Asking debuginfod failed (%s); check DEBUGINFOD_URLS, or unset it.",
                     strerror(-fd));
    if (fd < 0)
        return -1;
    close(fd);
    fd = open_with_build_id(path, build_id);
    free(path);
    return fd;
}

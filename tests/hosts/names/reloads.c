/* reloads HOW PLUGIN...: runs each plugin in turn under the one path ./plugin.so. */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "host.h"

static void copy(const char *from, const char *to)
{
    int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0755);
    CHECK(in >= 0 && out >= 0 && sendfile(out, in, NULL, 1 << 30) > 0);
    close(in);
    close(out);
}

static void call(void *plugin, const char *name)
{
    ((void (*)(void))dlsym(plugin, name))();
}

int main(int count, char **arguments)
{
    const char *how = arguments[1];
    GC_INIT();
    for (int i = 2; i < count; i++) {
        copy(arguments[i], "plugin.so");
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        CHECK(plugin);
        if (strcmp(how, "replace") == 0) {
            copy(arguments[count + 1 - i], "next.so");
            CHECK(rename("next.so", "plugin.so") == 0);
        }
        if (strcmp(how, "delete") == 0)
            CHECK(unlink("plugin.so") == 0);
        call(plugin, "run");
        /* The test says when the recorder has seen this much. */
        printf("ran\n");
        fflush(stdout);
        getchar();
        call(plugin, "run_again");
        dlclose(plugin);
    }
    return 0;
}

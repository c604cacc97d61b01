/* For an old glibc: calls what the agent exports, forks, and runs the program that is named. */
#include <gnu/libc-version.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int rtprof_label_set(const char *key, const char *value) __attribute__((weak));
void *rtprof_find_symbol(const char *name) __attribute__((weak));

int main(int count, char **arguments)
{
    if (rtprof_label_set && rtprof_find_symbol) {
        rtprof_label_set("job", "old");
        rtprof_find_symbol("main");
    }
    printf("glibc %s\n", gnu_get_libc_version());
    fflush(stdout);
    if (fork() == 0)
        return count > 1 ? execv(arguments[1], arguments + 1) : 0;
    wait(NULL);
    return 5;
}

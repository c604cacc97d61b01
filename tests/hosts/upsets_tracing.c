/* Preloaded into rt-record, it steps in when one of its processes is about to resume a thread for
 * the Nth time. $FATAL_RESUME is the N at which it kills that process. At $SIGNALLED_RESUME it
 * sends the thread SIGUSR1, once, and makes the file "signalled". */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ptrace.h>

static bool is_set_to(const char *variable, long number)
{
    const char *value = getenv(variable);
    return value && strtol(value, NULL, 10) == number;
}

long ptrace(enum __ptrace_request request, ...)
{
    static long resumes;
    long (*real)(enum __ptrace_request, ...) = dlsym(RTLD_NEXT, "ptrace");
    va_list rest;
    va_start(rest, request);
    long tid = va_arg(rest, long), address = va_arg(rest, long), data = va_arg(rest, long);
    va_end(rest);
    if (request == PTRACE_SYSCALL || request == PTRACE_CONT || request == PTRACE_DETACH) {
        if (is_set_to("FATAL_RESUME", ++resumes))
            raise(SIGKILL);
        if (is_set_to("SIGNALLED_RESUME", resumes) &&
            open("signalled", O_CREAT | O_EXCL, 0600) >= 0)
            kill((pid_t)tid, SIGUSR1);
    }
    return real(request, tid, address, data);
}

/* Preloaded into rt-record, it kills whichever of its processes is about to resume a thread for the
 * time that $FATAL_RESUME gives. */
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ptrace.h>

long ptrace(enum __ptrace_request request, ...)
{
    static long resumes;
    long (*real)(enum __ptrace_request, ...) = dlsym(RTLD_NEXT, "ptrace");
    const char *fatal = getenv("FATAL_RESUME");
    va_list rest;
    va_start(rest, request);
    long tid = va_arg(rest, long), address = va_arg(rest, long), data = va_arg(rest, long);
    va_end(rest);
    if ((request == PTRACE_SYSCALL || request == PTRACE_CONT || request == PTRACE_DETACH) &&
        fatal && ++resumes == strtol(fatal, NULL, 10))
        raise(SIGKILL);
    return real(request, tid, address, data);
}

#include "symbols/mapped_file.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>

static _Thread_local sigjmp_buf *volatile way_out;
static struct sigaction earlier_action;

void mapped_file_watch(struct mapped_file *file, int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    *file = (struct mapped_file){.fd = fd, .size = status.st_size, .modified = status.st_mtim};
    build_id_of_file(fd, file->build_id);
}

bool mapped_file_has_changed(struct mapped_file *file)
{
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return false;
    if (status.st_size != file->size)
        return true;
    if (memcmp(&status.st_mtim, &file->modified, sizeof file->modified) == 0)
        return false;
    /* It may only have been touched. */
    struct mapped_file now;
    mapped_file_watch(&now, file->fd);
    if (!*now.build_id || strcmp(now.build_id, file->build_id) != 0)
        return true;
    file->modified = now.modified;
    return false;
}

static void on_bus_error(int signal, siginfo_t *info, void *context)
{
    (void)context;
    if (way_out && info->si_code == BUS_ADRERR)
        siglongjmp(*way_out, 1);
    sigaction(signal, &earlier_action, NULL);
    raise(signal);
}

static void catch_bus_errors(void)
{
    static bool is_catching;
    if (is_catching)
        return;
    is_catching = true;
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(SIGBUS, &action, &earlier_action);
    sigset_t bus;
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
}

bool survive_truncation(void (*read)(void *argument), void *argument)
{
    sigjmp_buf here;
    catch_bus_errors();
    if (sigsetjmp(here, false)) {
        way_out = NULL;
        return false;
    }
    way_out = &here;
    read(argument);
    way_out = NULL;
    return true;
}

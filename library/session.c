#include "library/session.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/control.h"
#include "base/output_file.h"
#include "formats/reader.h"
#include "library/spawn.h"
#include "protocol/channel.h"

/* The recorder may first have to read the debug information of a large program. */
enum {
    SYNC_TIMEOUT_MS = 30000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int cancel_state;
static const struct agent_control *const control = &rtprof_agent_control;

static struct {
    pid_t owner;
    bool has_recorder;
    bool runs_thunk;
    bool is_temporary;
    _Atomic int level;
    char recorder[CHANNEL_NAME_SIZE];
    char path[PATH_MAX]; /* empty when there is no profile */
} session;

static int ask_recorder(enum request_type type)
{
    struct request request = {.type = type};
    struct reply reply;
    if (session.owner != getpid())
        return RTPROF_OK;
    if (!channel_send(session.recorder, &request, NULL, 0, &reply, SYNC_TIMEOUT_MS))
        return API_FAIL(RTPROF_ERROR_SYSTEM,
                        "the recorder is gone or stopped (%s), so %s ends early", strerror(errno),
                        session.path);
    return *reply.text ? API_FAIL(RTPROF_ERROR_SYSTEM, "%s", reply.text) : RTPROF_OK;
}

static int finish(void)
{
    if (!session.has_recorder)
        return RTPROF_OK;
    control->close();
    session.has_recorder = session.runs_thunk = false;
    session.level = 0;
    return ask_recorder(REQUEST_FINISH);
}

/* A failure to finish was reported by the stop before. */
static void forget(void)
{
    finish();
    if (session.is_temporary && session.owner == getpid())
        unlink(session.path);
    session.is_temporary = false;
    session.path[0] = '\0';
}

/* Who else holds the file is seldom plain to see: a profile keeps it after its stop. */
static int open_named_output(struct output_file *file)
{
    errno = 0;
    if (output_file_open(file, session.path, api_error()))
        return RTPROF_OK;
    if (errno != EWOULDBLOCK)
        return RTPROF_ERROR_SYSTEM;
    return API_FAIL(RTPROF_ERROR_SYSTEM,
                    "another recording is writing %s, such as a parent process's that is stopped "
                    "but not reset; call rtprof_reset there, or put %%p in the output's name or "
                    "in RTPROF_OUTPUT",
                    session.path);
}

static int open_output(const struct rtprof_options *options, const char *default_name,
                       struct output_file *file)
{
    session.is_temporary = options->output && !*options->output;
    if (!session.is_temporary) {
        int status = options_output_path(options, default_name, session.path);
        return status == RTPROF_OK ? open_named_output(file) : status;
    }
    const char *directory = secure_getenv("TMPDIR");
    snprintf(session.path, sizeof session.path, "%s/rtprof-XXXXXX",
             directory && *directory == '/' ? directory : P_tmpdir);
    *file = (struct output_file){session.path, mkostemp(session.path, O_CLOEXEC), true};
    return file->fd >= 0 ? RTPROF_OK
                         : API_FAIL(RTPROF_ERROR_SYSTEM, "cannot write %s: %s; set TMPDIR",
                                    session.path, strerror(errno));
}

static bool connect_agent(const struct rtprof_options *options, int output)
{
    pid_t self = gettid();
    struct control_request request = {
        .settings = options_settings(options),
        .recorder = session.recorder,
        .threads = options->only_calling_thread ? &self : options->thread_ids,
        .thread_count = options->only_calling_thread ? 1 : (size_t)options->thread_id_count};
    if (strcmp(control->version, PACKAGE_VERSION) != 0)
        return FAIL(api_error(), "librtprof is %s but the loaded agent is %s; use one release",
                    PACKAGE_VERSION, control->version);
    int listener = channel_listen(session.recorder);
    if (listener < 0)
        return FAIL(api_error(), "cannot make the recorder's socket: %s", strerror(errno));
    bool ok = control->open(&request, api_error());
    if (ok && !spawn_recorder(&request.settings, options->thread_pattern, output, listener,
                              api_error())) {
        control->close();
        ok = false;
    }
    close(listener);
    return ok;
}

static void reset_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

static void guard_against_fork(void)
{
    pthread_atfork(NULL, NULL, reset_lock);
}

static int begin(const struct rtprof_options *options, const char *default_name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct output_file file;
    pthread_once(&once, guard_against_fork);
    forget();
    session.owner = getpid();
    int status = open_output(options, default_name, &file);
    if (status == RTPROF_OK && !connect_agent(options, file.fd)) {
        output_file_abandon(&file);
        status = RTPROF_ERROR_SYSTEM;
    }
    session.has_recorder = status == RTPROF_OK;
    if (session.has_recorder)
        close(file.fd);
    else
        session.path[0] = '\0';
    return status;
}

static int resume(bool for_thunk)
{
    if (!control->resume(for_thunk, api_error()))
        return RTPROF_ERROR_SYSTEM;
    session.level = 1;
    session.runs_thunk = for_thunk;
    return RTPROF_OK;
}

static int refuse_while_active(const char *action)
{
    return API_FAIL(RTPROF_ERROR_STATE, "cannot %s while the profiler is active; stop it first",
                    action);
}

/* A thread cancelled in one of our system calls would keep the lock for ever. */
static void lock_session(void)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
}

static int unlock_with(int status)
{
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    return status;
}

int session_begin_thunk(const struct rtprof_options *options, const char *default_name)
{
    lock_session();
    int status =
        session.level ? refuse_while_active("begin another profile") : begin(options, default_name);
    return unlock_with(status == RTPROF_OK ? resume(true) : status);
}

int session_end_thunk(bool *is_ours)
{
    lock_session();
    *is_ours = session.owner == getpid();
    return unlock_with(finish());
}

static int open_file(int *fd)
{
    if (!*session.path)
        return API_FAIL(RTPROF_ERROR_NOT_FOUND, "nothing has been profiled yet");
    *fd = reader_open_file(session.path, api_error());
    return *fd < 0 ? RTPROF_ERROR_SYSTEM : RTPROF_OK;
}

int session_open_file(int *fd)
{
    lock_session();
    return unlock_with(session.level ? refuse_while_active("read the profile") : open_file(fd));
}

int session_open_file_so_far(int *fd)
{
    lock_session();
    int status = session.level ? ask_recorder(REQUEST_SYNC) : RTPROF_OK;
    return unlock_with(status == RTPROF_OK ? open_file(fd) : status);
}

int rtprof_start(const struct rtprof_options *given)
{
    struct rtprof_options options;
    int status = options_complete(given, &options);
    if (status != RTPROF_OK)
        return status;
    lock_session();
    if (session.level) {
        session.level++;
        return unlock_with(RTPROF_OK);
    }
    if (!session.has_recorder || session.owner != getpid())
        status = begin(&options, "samples.msgpack");
    return unlock_with(status == RTPROF_OK ? resume(false) : status);
}

int rtprof_stop(void)
{
    lock_session();
    if (session.level <= session.runs_thunk)
        return unlock_with(
            API_FAIL(RTPROF_ERROR_STATE, "rtprof_stop has no rtprof_start to match"));
    if (--session.level)
        return unlock_with(RTPROF_OK);
    control->pause();
    return unlock_with(ask_recorder(REQUEST_SYNC));
}

int rtprof_active(void)
{
    return session.level > 0;
}

int rtprof_reset(void)
{
    lock_session();
    if (session.level)
        return unlock_with(refuse_while_active("reset"));
    forget();
    return unlock_with(RTPROF_OK);
}

/* Before run.c's, which may close the recording. */
static __attribute__((destructor(400))) void announce_exit(void)
{
    if (session.has_recorder)
        control->expect_exit();
}

/* After run.c's, which prints the table of a thunk that called exit. */
static __attribute__((destructor(200))) void finish_at_exit(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    forget();
    pthread_mutex_unlock(&lock);
}

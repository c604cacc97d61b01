#include "symbols/file_access.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"

enum {
    MAX_GROUPS = 1024,
    NOBODY = 65534,
    IDS_A_LINE = 4,
};

struct rights {
    uid_t user;
    gid_t group, groups[MAX_GROUPS];
    int group_count;
};

static struct rights own, limited;

static int read_ids(const char *text, unsigned *ids, int most)
{
    int count = 0;
    for (char *end; count < most; text = end) {
        unsigned long id = strtoul(text, &end, 10);
        if (end == text)
            break;
        ids[count++] = (unsigned)id;
    }
    return count;
}

/* The real id, or if that is root's, the one that the process has taken on. */
static unsigned lesser_id(const char *text)
{
    unsigned ids[IDS_A_LINE] = {0};
    read_ids(text, ids, IDS_A_LINE);
    return ids[0] ? ids[0] : ids[IDS_A_LINE - 1];
}

void file_access_limit_to(pid_t pid)
{
    char path[32], *line = NULL;
    if (geteuid() != 0)
        return;
    own = (struct rights){.group = getegid()};
    own.group_count = getgroups(MAX_GROUPS, own.groups);
    limited = (struct rights){.user = NOBODY, .group = NOBODY};
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    FILE *status = fopen(path, "re");
    for (size_t size = 0; status && getline(&line, &size, status) > 0;) {
        if (starts_with(line, "Uid:"))
            limited.user = lesser_id(line + sizeof "Uid:");
        else if (starts_with(line, "Gid:"))
            limited.group = lesser_id(line + sizeof "Gid:");
        else if (starts_with(line, "Groups:"))
            limited.group_count = read_ids(line + sizeof "Groups:", limited.groups, MAX_GROUPS);
    }
    free(line);
    if (status)
        fclose(status);
}

/* libc's setgroups would act on every thread. setfsuid tells only the id before the call. */
static bool take_on(const struct rights *rights)
{
    bool has_groups = syscall(SYS_setgroups, rights->group_count, rights->groups) == 0;
    setfsgid(rights->group);
    setfsuid(rights->user);
    return has_groups && (uid_t)setfsuid(rights->user) == rights->user;
}

bool file_access_lower(void)
{
    return !limited.user || take_on(&limited);
}

void file_access_restore(void)
{
    if (limited.user)
        take_on(&own);
}

int open_trusted_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int open_regular_file(const char *path)
{
    int fd = file_access_lower() ? open_trusted_file(path) : -1;
    file_access_restore();
    return fd;
}

/* A program is followed through its environment, which launchers clear and scripts overwrite. So
 * rt-record's variables are added again at exec. The new program's agent takes the additions out
 * before main, so that it sees just what it was given. Nothing here allocates. */
#ifndef AGENT_INHERITANCE_H
#define AGENT_INHERITANCE_H

#include <stddef.h>

enum inheritance {
    INHERITANCE_WHOLE,
    INHERITANCE_DROPPED,
    INHERITANCE_FOREIGN, /* it names another recorder, as under an inner rt-record */
};

/* Call these two from a constructor: the first before the recording starts, the second after. */
void inheritance_remember(void);
void inheritance_hide_additions(void);

enum inheritance inheritance_in(char *const *environment);

/* Why the variables cannot be added again, or NULL. */
const char *inheritance_obstacle(void);

/* Calls `start` with `environment` and the additions, and returns what that does. */
int inheritance_call_with(char *const *environment, int (*start)(void *, char *const *),
                          void *argument);

#endif

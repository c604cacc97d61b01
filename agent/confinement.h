/* Judges a seccomp filter that the host sets through libc, before it takes effect. If it could kill
 * for a call of ours, the agent ends its work in this process and its descendants. */
#ifndef AGENT_CONFINEMENT_H
#define AGENT_CONFINEMENT_H

/* Call it with the agent's lock, before the hooks are patched in. */
void confinement_watch(void (*end_recordings)(const char *reason));

#endif

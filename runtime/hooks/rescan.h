/* Hooks the modules that the host has loaded. Both need the agent's lock. */
#ifndef RUNTIME_HOOKS_RESCAN_H
#define RUNTIME_HOOKS_RESCAN_H

void modules_hook_all(void);
/* Only if the loader has been at work since the last time. */
void modules_rescan(void);

#endif

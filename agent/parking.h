/* Holds the other threads still while an exit waits. Alone they would be dead by then, and what
 * they use may have been destroyed. Everything here is signal-safe. */
#ifndef AGENT_PARKING_H
#define AGENT_PARKING_H

/* For good it takes SIGURG, and the signal with which libc cancels threads. */
void parking_begin(void);
/* The process is normally gone before any thread goes on. They do, in case what is left of exit
 * needs one of them, or a lock that it holds. */
void parking_end(void);

#endif

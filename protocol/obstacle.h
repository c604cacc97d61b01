/* Finds out before an exec that the new program will not load the agent. Afterwards is too late,
 * since such a program ends without waiting for the recorder. Nothing here allocates. */
#ifndef PROTOCOL_OBSTACLE_H
#define PROTOCOL_OBSTACLE_H

/* If there is an obstacle, has `recorder` tell the user, and make the file whole in case nothing
 * more is recorded. They take what execve and execvpe take, and keep errno. */
void obstacle_check_file(const char *recorder, const char *path, char *const *environment);
void obstacle_check_command(const char *recorder, const char *name, char *const *environment);
/* The same for an obstacle that the caller has found. */
void obstacle_report(const char *recorder, const char *text);

#endif

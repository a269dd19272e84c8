/* The OpenMP team. One job has it at a time, so that streams do not multiply the number of busy threads. */
#ifndef OCELOT_RT_DEVICES_CPU_TEAM_TEAM_H
#define OCELOT_RT_DEVICES_CPU_TEAM_TEAM_H

#include <stdbool.h>
#include <stddef.h>

typedef void TeamJob(void *data, unsigned member, unsigned members);

/* Comes first. What the program has so far asked to run at exit will run without the team. */
void team_open(void);

/* libomp takes the loader's lock as it starts. */
void team_start(void);
bool team_is_started(void);

/* Runs the job on up to `size` threads, this one among them. Returns false, having done nothing, if the team is
 * taken. The first job's size is the most that later ones get. */
bool team_try(unsigned size, TeamJob *job, void *data);
bool team_is_free(void);

/* cores.c. The cores that workers run on. None of this needs the lock. */

/* Counts the calling thread's cores, and those that the program's OpenMP has bound it away from. */
size_t cores_find(void);

/* These bind the calling thread: to all of those, or to one of the team's places. */
void cores_bind_to_all(void);
void cores_bind_to_place(int place);

/* libomp.c. The OpenMP runtime that the team runs on. */

/* Loads and starts it, which takes the loader's lock. Until this has succeeded, no OpenMP call may be made. */
bool libomp_start(void);

/* Comes before and after any other call that may start a runtime of its family, such as Intel's libiomp5. */
void libomp_forget_runtimes(void);

#endif

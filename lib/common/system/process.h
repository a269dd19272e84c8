/* Finding and running other programs. */
#ifndef OCELOT_COMMON_SYSTEM_PROCESS_H
#define OCELOT_COMMON_SYSTEM_PROCESS_H

#include "common/support/vec.h"
#include "common/system/file.h"

#include <sys/types.h>

#define RUNNING_PROGRAM "/proc/self/exe"

/* What the tools exit with. */
typedef enum ExitStatus { EXIT_DONE, EXIT_BAD_INPUT, EXIT_BAD_USAGE } ExitStatus;

enum { STREAMS = 3 };

/* The descriptors that become a child's input, output and errors. -1 leaves it this process's. */
typedef struct Streams {
    int of[STREAMS];
} Streams;

/* posix_spawnp(), with its `flags` and its result. */
int process_spawn(pid_t *child, const char *const *argv, Streams streams, short flags, char **environment);

/* Runs a command that is looked up in PATH, and returns its exit status. Reports why and returns -1 if it cannot start
 * or is killed. With `scratch`, arguments that are too long go through a response file. With `printed`, what it prints
 * is kept there, and not on a disk that may be full. */
int process_run(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command, Bytes *printed);

/* The same for one of LLVM's tools. What it prints is passed on, but for the dump with which it crashes on a full
 * disk or a damaged input. */
int process_run_llvm(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command);
/* Cuts that dump off. */
Bytes without_crash_dump(Bytes printed);

/* One of LLVM's tools that reads all of its standard input, and then writes its standard output. */
typedef struct Filter {
    const char *name;
    pid_t child; /* -1 if it could not start, which has been reported. */
    int input, output, errors;
} Filter;

Filter filter_start(Arena *arena, Diag *diag, const StringVec *command);
/* Gives it its input, passes its messages on, and returns whether it succeeded. */
bool filter_finish(Arena *arena, Diag *diag, const Filter *filter, Bytes input, Bytes *output);

/* For a tool's main(). LLVM and the arenas abort when memory runs out; the tool then exits with EXIT_BAD_INPUT.
 * A write past the limit on a file's size fails, and does not end the process. */
void process_fail_at_limits(void);

/* The first program of that name in PATH that is not the running one, or NULL. */
const char *process_find(Arena *arena, const char *name);

/* A program of the LLVM that Ocelot was built with. Those in PATH may be older. */
const char *llvm_tool(Arena *arena, const char *name);

/* The install prefix of the running program, which lies `depth` folders below it. */
const char *process_prefix(Arena *arena, unsigned depth);
/* Whether the loader can be told of a folder below the prefix. Reports why not. */
bool check_loadable_prefix(Diag *diag, const char *prefix);

#endif

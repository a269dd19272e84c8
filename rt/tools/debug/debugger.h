/* What the parts of the debugger share. It all runs within events, so nothing here needs a lock. */
#ifndef OCELOT_RT_TOOLS_DEBUG_DEBUGGER_H
#define OCELOT_RT_TOOLS_DEBUG_DEBUGGER_H

#include "tools/events.h"
#include "tools/session.h"

/* A level of a backtrace: a call, or a function that was inlined. */
typedef struct Place {
    const Frame *frame;
    const PtxPosition *position; /* NULL if the line is the PTX's. */
    const char *file;
    uint32_t line;
} Place;

typedef Vec(Place) PlaceVec;

/* The thread that commands are about. */
typedef struct Focus {
    TracedThread *thread; /* NULL outside a kernel. */
    PlaceVec places;      /* The kernel's first. */
    size_t depth;         /* How many of those it counts as having entered. */
    size_t selected;
    uint32_t next_listed; /* The line that `list` goes on from, or 0. */
} Focus;

extern Focus focus;
extern Arena lasting, scratch; /* The second is for one command. */

/* A thread or a block, as the user names it. A single number counts through all dimensions. */
typedef struct Coordinates {
    uint64_t values[3];
    unsigned count; /* 0: any. */
} Coordinates;

typedef struct Selection {
    Coordinates block, thread;
} Selection;

/* What follows a command's name. */
typedef struct Arguments {
    const char *format; /* After a slash, or "". */
    const char *text;
    int variant; /* From the command's row. */
} Arguments;

typedef void CommandFunction(Arguments arguments);

/* console.c */

void open_console(const json_t *options);
bool console_is_terminal(void);
/* NULL at the end of the input. */
const char *read_command(void);
void say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Runs a function, and returns false if it has refused. */
bool attempt(void (*function)(void *data), void *data);
_Noreturn void refuse(const char *format, ...) PRINTF_LIKE(1, 2);

/* commands.c */

/* Carries out commands until one lets the program go on. */
void prompt(void);

/* words.c */

size_t word_length(const char *text);
const char *skip_spaces(const char *text);
/* If the text starts with one of the words in "a|b|c", moves past it and the spaces after it. */
bool take_word(const char **text, const char *words);
/* Moves on to `block`, `thread` or `if`, and returns what it has passed. */
const char *take_until_clauses(const char **text);
uint32_t read_count(const char *text, uint32_t usual);

/* control.c, steps.c and catch_up.c */

typedef enum Motion {
    MOTION_NONE, /* At the prompt. */
    MOTION_CONTINUE,
    MOTION_DETACH,
    MOTION_ANY_THREAD, /* Until the next instruction. */
    /* The rest follow one thread. */
    MOTION_STEP,
    MOTION_NEXT,
    MOTION_STEP_INSTRUCTION,
    MOTION_NEXT_INSTRUCTION,
    MOTION_FINISH,
    MOTION_CATCH_UP,
} Motion;

CommandFunction command_move;
bool is_at_prompt(void);
void go_to_thread(const uint32_t block_id[3], uint32_t index);
/* Shows where a thread is, and prompts. The heading may be "", and the thread NULL. */
void stop_in(TracedThread *thread, const char *heading);

/* threads.c */

CommandFunction command_switch, show_threads, show_kernel;
/* Reads `block X,Y,Z` and `thread X,Y,Z` for as long as they come. */
void read_selection(const char **text, Selection *selection);
bool is_selected(const Selection *selection, const TracedThread *thread);
/* NULL unless it names one thread of this block. */
const TracedThread *selected_thread(const Selection *selection, const TracedBlock *block);
const char *selection_text(const Selection *selection);
const char *thread_text(const TracedThread *thread);
const Warp *warp_of_thread(const TracedThread *thread);

/* places.c */

CommandFunction command_backtrace, command_frame;
/* Fills in `places`. Returns how many remain without the last, if those are in the toolkit's headers or have no source.
 */
size_t find_places(const TracedThread *thread, PlaceVec *places);
/* False for what the compiler has made up between lines. */
bool has_line(const TracedInstruction *instruction);
/* The demangled name of the function that a position with `inlined_at` lies in. */
const char *inlined_name(const TracedInstruction *instruction, const PtxPosition *position);
/* At most `depth` places count as entered. */
void focus_on(TracedThread *thread, size_t depth);
/* Refuses if there is none. */
TracedThread *focused_thread(void);
const Place *selected_place(void);
void show_function(const Place *place);
void show_instruction(const TracedInstruction *instruction);

/* listings.c */

CommandFunction command_list, command_disassemble;
void show_line(const Place *place);

/* breakpoints.c */

CommandFunction command_break, command_delete, show_breakpoints;
int new_point_number(void);
void break_at_kernels(const char *pattern);
void meet_module(const TracedModule *module);

typedef struct Hit {
    int number; /* 0: none. */
    size_t depth;
    bool is_for_one_lane;
} Hit;

/* For a thread that has come to an instruction. `previous` is the last of this call that has a line, or NULL. */
Hit hit_breakpoint(TracedThread *thread, const TracedInstruction *previous);
/* The first thread of this block that a breakpoint names, or NULL. */
const TracedThread *thread_of_breakpoint(const TracedBlock *block);
bool has_breakpoints(void);
void warn_of_pending_breakpoints(void);

/* watchpoints.c */

enum { WATCH_WRITES = 1, WATCH_READS = 2 };

CommandFunction command_watch;
void listen_for_watchpoints(Listener *listener);
/* After each instruction of a thread. */
void check_watchpoints(TracedThread *thread);
void drop_watchpoints_of(const TracedThread *thread, size_t frames_left);
/* 0 stands for all. Return how many there were. */
size_t delete_watchpoints(int number);
size_t show_watchpoints(void);

#endif

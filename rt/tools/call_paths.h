/* A call path is an instruction together with the calls that led to it. It tells one use of a helper from another. */
#ifndef OCELOT_RT_TOOLS_CALL_PATHS_H
#define OCELOT_RT_TOOLS_CALL_PATHS_H

#include "tools/code.h"

/* In the user's source, or else in the PTX. */
typedef struct SourceLine {
    const TracedUnit *unit;
    const char *file;
    uint32_t number;
} SourceLine;

typedef Vec(SourceLine) SourceLineVec;

/* Each exists once, so paths compare by address. */
struct CallPath {
    const TracedInstruction *instruction;
    CallPath *call; /* NULL in the kernel itself. */
    CallPath *own;  /* The nearest that is not in the toolkit's headers, or else this one. */
    SourceLineVec lines;
    void *check; /* The checker's own. */
};

CallPath *find_call_path(CallPath *call, TracedInstruction *instruction);

/* A recursive call leads back to the path of the first, so that paths are few. */
static inline CallPath *extend_call_path(CallPath *call, TracedInstruction *instruction) {
    CallPath *latest = instruction->latest_path;
    return latest && latest->call == call ? latest : find_call_path(call, instruction);
}

/* Its own line, and then those of the calls, inlined or not, out to the kernel. The toolkit's are left out. */
const SourceLineVec *call_path_lines(CallPath *path);

static inline bool is_ptx_line(const SourceLine *line) {
    return line->file == line->unit->source.name;
}

/* The text of any line in the same file. */
Bytes line_near(const SourceLine *line, uint32_t number);

#endif

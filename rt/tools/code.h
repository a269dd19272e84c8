/* What the tools know of the code that runs: its PTX, and where that came from. It is all kept until the process ends.
 */
#ifndef OCELOT_RT_TOOLS_CODE_H
#define OCELOT_RT_TOOLS_CODE_H

#include "common/support/map.h"
#include "common/support/toolkit.h"
#include "core/module/module.h"
#include "probes/probes.h"

#include <ocelot/plugin.h>

typedef struct TracedFunction TracedFunction;
typedef struct CallPath CallPath;

typedef struct TracedInstruction {
    OcelotTraceInstruction info;
    const PtxStatement *statement;
    const TracedFunction *function;
    const PtxPosition *position; /* The statement's, or a neighbour's if that names no line. */
    bool is_in_toolkit;          /* It was not inlined into the user's own source. */
    bool is_fence, is_empty_loop;
    uint32_t rank, meeting; /* See lockstep.h. */
    Map paths;              /* That end here, by their calls. See call_paths.h. */
    CallPath *latest_path;

    uint8_t known_traits, traits, role; /* The checker's own. */
} TracedInstruction;

typedef struct TracedUnit {
    Source source;
    const PtxModule *ptx;
    StringVec lines;            /* Where each starts in the text. */
    TracedFunction **functions; /* For each symbol; NULL until it is asked for. */
} TracedUnit;

struct TracedFunction {
    const char *name; /* Demangled. */
    const PtxFunction *ptx;
    const TracedUnit *unit;
    PtxSymbolVec symbols;            /* See probed_symbols(). */
    TracedInstruction *instructions; /* For each statement. A label's is not filled in. */
    Map labels;                      /* To their statements. */
    bool has_alloca;
};

typedef struct TracedModule {
    TracedUnit *units;
    size_t unit_count;
} TracedModule;

/* Parses the module's PTX when first asked. */
const TracedModule *code_of_module(Module *module);
/* `symbol` is the place of a function with a body among the unit's symbols. */
TracedFunction *code_of_function(const TracedUnit *unit, size_t symbol);

/* The file that a `.loc` names, or NULL. */
const char *position_file(const TracedUnit *unit, const PtxPosition *position);

/* A line, counted from 1, without its newline. The data is NULL if there is none. */
Bytes source_line(const char *path, uint32_t line);
Bytes ptx_line(const TracedUnit *unit, uint32_t line);

static inline bool has_opcode(const PtxStatement *statement, const char *opcodes) {
    return statement->mnemonic && ptx_word_index(opcodes, statement->mnemonic->form->opcode) >= 0;
}

#endif

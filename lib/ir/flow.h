/* Builds structured control flow, and edits what LLVM-C has no call for. */
#ifndef OCELOT_IR_FLOW_H
#define OCELOT_IR_FLOW_H

#include "ir/ir.h"

typedef enum Odds { ODDS_EVEN, ODDS_LIKELY, ODDS_UNLIKELY } Odds;

/* ir_if(), the first arm, optionally ir_else() and the second, then ir_end_if(). */
typedef struct IrIf {
    LLVMBasicBlockRef second, join;
    LLVMBasicBlockRef ends[2];
} IrIf;

IrIf ir_if(Ir *ir, LLVMValueRef condition, Odds odds);
void ir_else(Ir *ir, IrIf *branch);
void ir_end_if(Ir *ir, IrIf *branch);
/* Right after ir_end_if(): the value of whichever arm ran. */
LLVMValueRef ir_merge(Ir *ir, const IrIf *branch, LLVMValueRef first, LLVMValueRef second);

/* Of a conditional branch going to its first target. */
void ir_set_odds(Ir *ir, LLVMValueRef branch, Odds odds);

/* A loop that runs at least once. Returns its variable, which starts as `first`. */
LLVMValueRef ir_do(Ir *ir, LLVMValueRef first);
void ir_while(Ir *ir, LLVMValueRef variable, LLVMValueRef next, LLVMValueRef condition);

/* A new block right after the current one. */
LLVMBasicBlockRef ir_next_block(Ir *ir, const char *name);

/* Leaves phis as they are. */
void ir_retarget(LLVMValueRef jump, LLVMBasicBlockRef from, LLVMBasicBlockRef to);
/* Moves what stands before `inst` to a new block, which takes over the predecessors and has no terminator yet. */
LLVMBasicBlockRef ir_split_head(Ir *ir, LLVMValueRef inst);
void ir_remove_phi_edges(Ir *ir, LLVMBasicBlockRef block, LLVMBasicBlockRef from);
LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef from);
LLVMValueRef ir_first_non_phi(LLVMBasicBlockRef block);
/* Places the builder where the value is first available. */
void ir_position_after(Ir *ir, LLVMValueRef inst);
/* Inserts a copy of the instruction. */
LLVMValueRef ir_copy(Ir *ir, LLVMValueRef inst);

typedef Vec(LLVMBasicBlockRef) BlockVec;
/* Each comes after those that dominate it. The flow need not be reducible. */
BlockVec reachable_blocks(Arena *arena, LLVMBasicBlockRef first);

#endif

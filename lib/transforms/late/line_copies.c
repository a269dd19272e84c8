/* gdb breaks at only one address of a line in each scope. But a line may have several copies, of which any may be the
 * one that runs: for full and partial gangs, or for an unrolled loop and its remainder. So each gets a scope,
 * and each copy of an inlined call counts as a call of its own. */
#include "transforms/late/line_copies.h"

#include "ir/cfg.h"
#include "ir/flow.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

typedef struct LineCopy {
    LLVMBasicBlockRef first;
    LLVMMetadataRef scope;
} LineCopy;

typedef struct CallCopy {
    LLVMBasicBlockRef first, last;
    LLVMMetadataRef call;
} CallCopy;

typedef struct Scoper {
    Arena arena;
    Ir *ir;
    LLVMDIBuilderRef builder;
    Cfg *cfg;   /* NULL if the flow is irreducible. */
    Map copies; /* The latest of each line... */
    Map calls;  /* ...and of each inlined call. */
} Scoper;

static bool dominates(const Scoper *scoper, LLVMBasicBlockRef first, LLVMBasicBlockRef block) {
    if (first == block || !scoper->cfg)
        return first == block;
    Node *node = cfg_node(scoper->cfg, first);
    return node_dominates(node, cfg_node(scoper->cfg, block));
}

/* LLVM and gdb both drop a scope that has no variable. */
static LLVMMetadataRef new_scope(Scoper *scoper, LLVMMetadataRef line, LLVMValueRef inst) {
    enum { DWARF_SIGNED = 5 };
    static const char name[] = "copy_of_line";
    LLVMDIBuilderRef builder = scoper->builder;
    LLVMMetadataRef outer = LLVMDILocationGetScope(line), file = LLVMDIScopeGetFile(outer);
    unsigned number = LLVMDILocationGetLine(line);
    LLVMMetadataRef scope = LLVMDIBuilderCreateLexicalBlock(builder, outer, file, number, 0);
    LLVMMetadataRef type =
        LLVMDIBuilderCreateBasicType(builder, "int", strlen("int"), 32, DWARF_SIGNED, LLVMDIFlagZero);
    LLVMMetadataRef variable = LLVMDIBuilderCreateAutoVariable(builder, scope, name, strlen(name), file, number, type,
                                                               false, LLVMDIFlagArtificial, 0);
    LLVMDIBuilderInsertDbgValueRecordBefore(
        builder, ir_i32(scoper->ir, number), variable, LLVMDIBuilderCreateExpression(builder, NULL, 0),
        LLVMDIBuilderCreateDebugLocation(scoper->ir->context, number, 0, scope, LLVMDILocationGetInlinedAt(line)),
        inst);
    return scope;
}

/* A new scope around a call only tells it apart from the others. */
static LLVMMetadataRef copy_of_call(Scoper *scoper, LLVMMetadataRef call, LLVMBasicBlockRef block) {
    CallCopy *copy = call ? map_get(&scoper->calls, call) : NULL;
    if (!call || (copy && copy->last == block))
        return call ? copy->call : NULL;
    LLVMMetadataRef outer = copy_of_call(scoper, LLVMDILocationGetInlinedAt(call), block);
    if (!copy)
        map_put(&scoper->arena, &scoper->calls, call, copy = arena_new(&scoper->arena, CallCopy));
    if (!copy->call || LLVMDILocationGetInlinedAt(copy->call) != outer || !dominates(scoper, copy->first, block)) {
        LLVMMetadataRef scope = LLVMDILocationGetScope(call);
        unsigned line = LLVMDILocationGetLine(call), column = LLVMDILocationGetColumn(call);
        scope = LLVMDIBuilderCreateLexicalBlock(scoper->builder, scope, LLVMDIScopeGetFile(scope), line, column);
        *copy = (CallCopy){block,
                           .call = LLVMDIBuilderCreateDebugLocation(scoper->ir->context, line, column, scope, outer)};
    }
    copy->last = block;
    return copy->call;
}

static void scope_instruction(Scoper *scoper, LLVMValueRef inst) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(inst);
    if (!location || LLVMIsAPHINode(inst))
        return;
    LLVMContextRef context = scoper->ir->context;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(inst);
    LLVMMetadataRef scope = LLVMDILocationGetScope(location);
    LLVMMetadataRef call = copy_of_call(scoper, LLVMDILocationGetInlinedAt(location), block);
    unsigned number = LLVMDILocationGetLine(location), column = LLVMDILocationGetColumn(location);
    LLVMMetadataRef line = LLVMDIBuilderCreateDebugLocation(context, number, 0, scope, call);
    LineCopy *copy = map_get(&scoper->copies, line);
    if (!copy) {
        map_put(&scoper->arena, &scoper->copies, line, copy = arena_new(&scoper->arena, LineCopy));
        *copy = (LineCopy){block, scope};
    } else if (number && !dominates(scoper, copy->first, block)) {
        *copy = (LineCopy){block, new_scope(scoper, line, inst)};
    }
    LLVMInstructionSetDebugLoc(inst, LLVMDIBuilderCreateDebugLocation(context, number, column, copy->scope, call));
}

void scope_line_copies(Ir *ir) {
    ir_each_function(function, ir->module) {
        if (LLVMIsDeclaration(function) || !LLVMGetSubprogram(function))
            continue;
        Scoper scoper = {.ir = ir, .builder = LLVMCreateDIBuilder(ir->module)};
        scoper.cfg = cfg_is_reducible(function) ? cfg_build(&scoper.arena, function) : NULL;
        BlockVec blocks = reachable_blocks(&scoper.arena, LLVMGetEntryBasicBlock(function));
        vec_each(block, &blocks)
            ir_each_inst(inst, *block)
                scope_instruction(&scoper, inst);
        LLVMDisposeDIBuilder(scoper.builder);
        arena_free(&scoper.arena);
    }
}

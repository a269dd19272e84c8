/* A load that picks one of two places in a variable reads both, which takes no gather.
 *
 *     x = load table + 64 * (q & 1)    =>    x = select (q & 1) != 0, load table + 64, load table
 *
 * CUDA's sin() and cos() fetch their coefficients that way. Preserves the CFG. */
#include "transforms/canonicalize/memory/two_way_loads.h"

#include "ir/flow.h"

enum { MAX_DEPTH = 10 };

/* A value is the variable's address, if there is one, plus either constant. */
typedef struct Choice {
    LLVMValueRef variable;
    LLVMValueRef bit; /* It chooses the second unless it is zero. NULL if both are the same. */
    LLVMValueRef constants[2];
} Choice;

static bool find_choice(Ir *ir, LLVMValueRef value, unsigned depth, Choice *choice);

static bool find_leaf(Ir *ir, LLVMValueRef value, Choice *choice) {
    LLVMValueRef zero = ir_i64(ir, 0);
    int64_t mask;
    if (LLVMIsAGlobalVariable(value))
        *choice = (Choice){value, .constants = {zero, zero}};
    else if (LLVMIsAConstantInt(value))
        *choice = (Choice){.constants = {value, value}};
    else if (LLVMTypeOf(value) == ir->i1)
        *choice = (Choice){.bit = value, .constants = {ir_int(ir->i1, false), ir_int(ir->i1, true)}};
    else if (ir_opcode(value) == LLVMAnd && ir_is_int(LLVMGetOperand(value, 1), &mask) && mask > 0 &&
             !(mask & (mask - 1)))
        *choice = (Choice){.bit = value, .constants = {LLVMConstNull(LLVMTypeOf(value)), LLVMGetOperand(value, 1)}};
    else
        return false;
    return true;
}

/* The builder folds constants. */
static bool combine(Ir *ir, LLVMOpcode opcode, LLVMValueRef value, unsigned depth, Choice *choice) {
    Choice a, b;
    if (!find_choice(ir, LLVMGetOperand(value, 0), depth, &a) || !find_choice(ir, LLVMGetOperand(value, 1), depth, &b))
        return false;
    if ((a.bit && b.bit && a.bit != b.bit) || (a.variable != NULL) + (b.variable != NULL) > (opcode == LLVMAdd) ||
        LLVMTypeOf(a.constants[0]) != LLVMTypeOf(b.constants[0]))
        return false;
    *choice = (Choice){a.variable ?: b.variable, .bit = a.bit ?: b.bit};
    for (unsigned i = 0; i < 2; i++)
        choice->constants[i] = LLVMBuildBinOp(ir->builder, opcode, a.constants[i], b.constants[i], "");
    return true;
}

static bool find_choice(Ir *ir, LLVMValueRef value, unsigned depth, Choice *choice) {
    if (find_leaf(ir, value, choice))
        return true;
    if (depth++ == MAX_DEPTH)
        return false;
    LLVMOpcode opcode = LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : ir_opcode(value);
    switch (opcode) {
    case LLVMIntToPtr: return find_choice(ir, LLVMGetOperand(value, 0), depth, choice);
    case LLVMPtrToInt: return LLVMTypeOf(value) == ir->i64 && find_choice(ir, LLVMGetOperand(value, 0), depth, choice);
    case LLVMZExt:
    case LLVMSExt:
        if (!find_choice(ir, LLVMGetOperand(value, 0), depth, choice) || choice->variable)
            return false;
        for (unsigned i = 0; i < 2; i++)
            choice->constants[i] = LLVMBuildCast(ir->builder, opcode, choice->constants[i], LLVMTypeOf(value), "");
        return true;
    case LLVMSelect:
        *choice = (Choice){.bit = LLVMGetOperand(value, 0),
                           .constants = {LLVMGetOperand(value, 2), LLVMGetOperand(value, 1)}};
        return LLVMIsAConstantInt(choice->constants[0]) && LLVMIsAConstantInt(choice->constants[1]);
    case LLVMGetElementPtr:
        return LLVMGetNumOperands(value) == 2 && LLVMGetGEPSourceElementType(value) == ir->i8 &&
               combine(ir, LLVMAdd, value, depth, choice);
    case LLVMAdd:
    case LLVMMul:
    case LLVMShl:
    case LLVMOr:
    case LLVMXor: return combine(ir, opcode, value, depth, choice);
    default: return false;
    }
}

static bool is_inside(const Ir *ir, LLVMValueRef load, LLVMValueRef variable, LLVMValueRef offset) {
    int64_t first, size = (int64_t)ir_size_of(ir, LLVMTypeOf(load));
    return ir_is_int(offset, &first) && first >= 0 && first % size == 0 && LLVMGetAlignment(variable) >= size &&
           first <= (int64_t)ir_size_of(ir, LLVMGlobalGetValueType(variable)) - size;
}

static void select_load(Ir *ir, LLVMValueRef load) {
    Choice choice;
    LLVMPositionBuilderBefore(ir->builder, load);
    if (!find_choice(ir, ir_pointer_of(load), 0, &choice) || !choice.variable || !choice.bit ||
        !is_inside(ir, load, choice.variable, choice.constants[0]) ||
        !is_inside(ir, load, choice.variable, choice.constants[1]))
        return;
    LLVMValueRef ways[2];
    for (unsigned i = 0; i < 2; i++) {
        ways[i] = ir_copy(ir, load);
        LLVMSetOperand(ways[i], 0, ir_offset(ir, choice.variable, choice.constants[i]));
    }
    ir_replace(load,
               LLVMBuildSelect(ir->builder, LLVMBuildIsNotNull(ir->builder, choice.bit, ""), ways[1], ways[0], ""));
}

void select_two_way_loads(Ir *ir, LLVMValueRef function) {
    ir_each_inst_in_function(inst, function) {
        if (LLVMIsALoadInst(inst) && ir_is_ordinary(inst))
            select_load(ir, inst);
    }
}

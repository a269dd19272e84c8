/* `atom` and `red`. */
#include "ir/flow.h"
#include "ir/half_sums.h"
#include "translate/translator.h"

enum { MAX_ELEMENTS = 8 };

static LLVMAtomicOrdering atomic_order(Translator *t) {
    LLVMAtomicOrdering order = memory_order(t);
    return order == LLVMAtomicOrderingNotAtomic ? LLVMAtomicOrderingMonotonic : order;
}

static Value describe(Translator *t, Value atomic, Access access) {
    set_scope(t, atomic);
    ir_tag_access(t->ir, atomic, access.memory);
    return atomic;
}

/* A builtin loops on a compare-and-swap. */
static Value update_halves(Translator *t, Access access, Value value) {
    has(t, "relaxed|acquire|release|acq_rel"); /* The builtin has the strongest order and scope. */
    has(t, "cta|cluster|gpu|sys");
    Value old[2];
    for (unsigned lane = 0; lane < t->type->lanes; lane++) {
        Value bits = BUILTIN(t, "builtin_update_half", advance(t, access, lane * sizeof(uint16_t)).pointer,
                             lane_of(t, value, t->type, lane), word(t, (uint64_t)choice(t, "add|min|max")),
                             word(t, t->type->exponent_bits));
        old[lane] = resize(t, bits, 16, false);
    }
    return join(t, old, t->type->lanes);
}

static Value update(Translator *t, LLVMAtomicRMWBinOp operation, Access access, Value value) {
    return describe(t, LLVMBuildAtomicRMW(t->builder, operation, access.pointer, value, atomic_order(t), false),
                    access);
}

static Value add_to_halves(Translator *t, Access access, Value value) {
    LLVMTypeRef carrier = t->type->lanes == 1 ? LLVMHalfTypeInContext(t->ir->context) : t->ir->f32;
    Value atomic = update(t, LLVMAtomicRMWBinOpFAdd, access, LLVMBuildBitCast(t->builder, value, carrier, ""));
    mark_half_sum(atomic, t->type->exponent_bits == F32_EXPONENT_BITS ? HALVES_BF16 : HALVES_F16);
    return LLVMBuildBitCast(t->builder, atomic, LLVMTypeOf(value), "");
}

/* Subnormals are flushed in global memory and kept in shared memory, so the CPU's passes must be told which it is. */
static Value add_in_either_memory(Translator *t, Access access, Value value) {
    IrIf branch = ir_if(t->ir, is_in_cluster(t, generic_address(t, access.pointer)), ODDS_EVEN);
    access.memory = IR_MEMORY_SHARED;
    Value in_shared = update(t, LLVMAtomicRMWBinOpFAdd, access, value);
    ir_else(t->ir, &branch);
    access.memory = IR_MEMORY_GLOBAL;
    Value in_global = update(t, LLVMAtomicRMWBinOpFAdd, access, value);
    ir_end_if(t->ir, &branch);
    return ir_merge(t->ir, &branch, in_shared, in_global);
}

Value update_atomically(Translator *t, Access access, Value value) {
    static const LLVMAtomicRMWBinOp operations[][2] = {
        {LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
        {LLVMAtomicRMWBinOpUMin, LLVMAtomicRMWBinOpMin},
        {LLVMAtomicRMWBinOpUMax, LLVMAtomicRMWBinOpMax},
        {LLVMAtomicRMWBinOpAnd},
        {LLVMAtomicRMWBinOpOr},
        {LLVMAtomicRMWBinOpXor},
        {LLVMAtomicRMWBinOpXchg},
        {LLVMAtomicRMWBinOpUIncWrap},
        {LLVMAtomicRMWBinOpUDecWrap},
    };
    LLVMAtomicRMWBinOp operation = operations[choice(t, "add|min|max|and|or|xor|exch|inc|dec")][is_signed(t->type)];
    if (t->type->kind == PTX_FLOAT && t->type->fraction_bits < F32_FRACTION_BITS)
        return (has(t, "add") && !t->dialect->gpus ? add_to_halves : update_halves)(t, access, value);
    if (t->type->kind == PTX_FLOAT)
        operation = LLVMAtomicRMWBinOpFAdd;
    if (t->type == ptx_type("f32") && access.memory == IR_MEMORY_ANY && !t->dialect->gpus)
        return add_in_either_memory(t, access, value);
    if (t->type == ptx_type("f32") && access.memory == IR_MEMORY_GLOBAL && t->dialect->gpus)
        value = without_subnormal(t, value, t->type);
    return update(t, operation, access, value);
}

void emit_atomic(Translator *t) {
    size_t address_index = is(t, "atom");
    Access access =
        probed_access(t, address_index, ptx_has_modifier(t->mnemonic, "exch") ? PROBE_EXCHANGE : PROBE_UPDATE);
    Value old[MAX_ELEMENTS] = {0};
    for (unsigned i = 0; i < t->mnemonic->vector_length; i++) {
        const PtxOperand *value = operand(t, address_index + 1);
        if (value->kind == PTX_OPERAND_VECTOR)
            value = value->items.items[i];
        old[i] = update_atomically(t, advance(t, access, i * t->type->bits / 8), read_operand(t, value));
    }
    for (unsigned i = 0; address_index && i < t->mnemonic->vector_length; i++)
        write_operand(t, operand(t, 0)->kind == PTX_OPERAND_VECTOR ? operand(t, 0)->items.items[i] : operand(t, 0),
                      old[i]);
}

void emit_compare_and_swap(Translator *t) {
    Access access = probed_access(t, 1, PROBE_UPDATE);
    LLVMAtomicOrdering order = atomic_order(t);
    bool acquires = order == LLVMAtomicOrderingAcquire || order == LLVMAtomicOrderingAcquireRelease;
    Value expected = source(t, 2), replacement = source(t, 3);
    Value swap = LLVMBuildAtomicCmpXchg(t->builder, access.pointer, expected, replacement, order,
                                        acquires ? LLVMAtomicOrderingAcquire : LLVMAtomicOrderingMonotonic, false);
    set_result(t, LLVMBuildExtractValue(t->builder, describe(t, swap, access), 0, ""));
}

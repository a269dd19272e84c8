/* Asynchronous copies, which are done at once, and mbarriers. */
#include "translate/translator.h"

enum { WORD_BYTES = 4, PIECE_BYTES = 16 };

static Access barrier_at(Translator *t, size_t index, ProbeKind kind) {
    return probe_mbarrier(t, index, access_of(t, index, t->mnemonic->spaces[0]), kind, word(t, MBARRIER_BYTES));
}

Access bulk_access(Translator *t, size_t index, PtxSpace space, ProbeKind kind, Value bytes) {
    return probe_range(t, index, access_of(t, index, space), kind, bytes, BULK_ALIGNMENT);
}

/* Adds to an mbarrier's counts, and returns its earlier state. */
static Value update_barrier(Translator *t, Access barrier, Value pending, Value expected, Value transactions) {
    const char *update = t->dialect->gpus ? "builtin_mbarrier_update_at_once" : "builtin_mbarrier_update";
    return BUILTIN(t, update, barrier.pointer, pending, expected, transactions);
}

/* The same where the state is needed only for its phase, so that a gang can arrive in one step. */
static Value arrive(Translator *t, Access barrier, Value pending, Value expected) {
    return t->dialect->gpus ? update_barrier(t, barrier, pending, expected, word(t, 0))
                            : BUILTIN(t, "builtin_mbarrier_arrive", barrier.pointer, pending, expected, word(t, 1));
}

static Value negated(Translator *t, Value value) {
    return LLVMBuildNeg(t->builder, value, "");
}

void complete_transaction(Translator *t, size_t operand_index, Value bytes) {
    update_barrier(t, barrier_at(t, operand_index, PROBE_UPDATE), word(t, 0), word(t, 0), negated(t, bytes));
}

void emit_mbarrier_init(Translator *t) {
    store_to(t, barrier_at(t, 0, PROBE_STORE), BUILTIN(t, "builtin_mbarrier_state", source(t, 1)));
}

void emit_mbarrier_transaction(Translator *t) {
    Value count = is(t, "mbarrier.expect_tx") ? source(t, 1) : negated(t, source(t, 1));
    update_barrier(t, barrier_at(t, 0, PROBE_UPDATE), word(t, 0), word(t, 0), count);
}

void emit_mbarrier_arrive(Translator *t) {
    bool expects = has(t, "expect_tx");
    Value change = negated(t, is_given(t, 2) && !expects ? source(t, 2) : word(t, 1));
    Value dropped = is(t, "mbarrier.arrive") ? word(t, 0) : change;
    Access barrier = barrier_at(t, 1, PROBE_UPDATE);
    set_result(t, expects || has(t, "noComplete")
                      ? update_barrier(t, barrier, change, dropped, expects ? source(t, 2) : word(t, 0))
                      : arrive(t, barrier, change, dropped));
}

/* The load is atomic, so that a loop around it is known to wait. */
void emit_mbarrier_test(Translator *t) {
    Value state = load_from(t, barrier_at(t, 1, PROBE_LOAD), t->ir->i64);
    LLVMSetOrdering(state, LLVMAtomicOrderingAcquire);
    Value awaited = piece(t, source(t, 2), has(t, "parity") ? 0 : MBARRIER_PHASE_BIT, 1);
    set_result(t, compare(t, LLVMIntNE, piece(t, state, MBARRIER_PHASE_BIT, 1), awaited));
}

void emit_mbarrier_pending(Translator *t) {
    set_result(t, resize(t, piece(t, source(t, 1), 0, MBARRIER_COUNT_BITS), 32, false));
}

/* Without `.noinc` the arrival is first added to the count, which leaves it as it was. */
void emit_copy_arrive(Translator *t) {
    Access barrier = barrier_at(t, 0, PROBE_UPDATE);
    if (has(t, "noinc"))
        arrive(t, barrier, word(t, UINT32_MAX), word(t, 0));
}

static void copy_words(Translator *t, Access to, Access from, size_t count, Value available) {
    Value words[PIECE_BYTES / WORD_BYTES];
    for (size_t i = 0; i < count; i++) {
        Access part = advance(t, from, i * WORD_BYTES);
        words[i] = available ? BUILTIN(t, "builtin_load_part", part.pointer,
                                       apply_with(t, LLVMSub, available, (int64_t)i * WORD_BYTES))
                             : load_from(t, part, t->ir->i32);
    }
    for (size_t i = 0; i < count; i++)
        store_to(t, advance(t, to, i * WORD_BYTES), words[i]);
}

void emit_copy(Translator *t) {
    uint64_t size = operand(t, 2)->value;
    bool may_be_small = choice(t, "ca|cg") == 0;
    if (size != PIECE_BYTES && (!may_be_small || (size != 4 && size != 8))) {
        malformed(t, "the size must be 16, or with '.ca' 4 or 8");
        return;
    }
    Value available = is_given(t, 3) ? source(t, 3) : NULL;
    if (available && bits_of(available) == 1)
        available = pick(t, available, word(t, 0), word(t, size));
    Access from =
        probe_range(t, 1, access_of(t, 1, PTX_GLOBAL), PROBE_LOAD, available ?: word(t, size), (unsigned)size);
    Access to = probe_range(t, 0, access_of(t, 0, PTX_SHARED), PROBE_STORE, word(t, size), (unsigned)size);
    if (size == PIECE_BYTES && !t->dialect->gpus)
        BUILTIN(t, "builtin_copy_piece", to.pointer, from.pointer, available ?: word(t, size));
    else
        copy_words(t, to, from, size / WORD_BYTES, available);
}

void emit_bulk_copy(Translator *t) {
    Value size = source(t, 2);
    Access from = bulk_access(t, 1, t->mnemonic->spaces[1], PROBE_LOAD, size);
    BUILTIN(t, "builtin_copy", bulk_access(t, 0, t->mnemonic->spaces[0], PROBE_STORE, size).pointer, from.pointer,
            size);
    if (t->mnemonic->spaces[0] == PTX_SHARED)
        complete_transaction(t, 3, size);
}

void emit_bulk_zero(Translator *t) {
    if (operand(t, 2)->value)
        malformed(t, "the value must be 0");
    Access to = probe_range(t, 0, access_of(t, 0, t->mnemonic->spaces[0]), PROBE_STORE, source(t, 1), sizeof(uint64_t));
    BUILTIN(t, "builtin_zero", to.pointer, source(t, 1));
}

void emit_bulk_reduce(Translator *t) {
    Value size = resize(t, source(t, 2), 64, false), zero = like(size, 0);
    Access from = bulk_access(t, 1, PTX_SHARED, PROBE_LOAD, size);
    Access to = bulk_access(t, 0, t->mnemonic->spaces[0], PROBE_UPDATE, size);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(t->builder);
    LLVMBasicBlockRef loop = LLVMCreateBasicBlockInContext(t->ir->context, "reduce");
    LLVMBasicBlockRef after = LLVMCreateBasicBlockInContext(t->ir->context, "");
    LLVMBuildCondBr(t->builder, compare(t, LLVMIntNE, size, zero), loop, after);
    start_block(t, loop);
    Value offset = LLVMBuildPhi(t->builder, t->ir->i64, "");
    to.pointer = ir_offset(t->ir, to.pointer, offset);
    from.pointer = ir_offset(t->ir, from.pointer, offset);
    update_atomically(t, to, load_from(t, from, llvm_type(t, t->type)));
    Value next = apply_with(t, LLVMAdd, offset, t->type->bits / 8);
    LLVMAddIncoming(offset, (Value[]){zero, next}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMBuildCondBr(t->builder, compare(t, LLVMIntULT, next, size), loop, after);
    start_block(t, after);
    if (t->mnemonic->spaces[0] == PTX_SHARED)
        complete_transaction(t, 3, resize(t, size, 32, false));
}

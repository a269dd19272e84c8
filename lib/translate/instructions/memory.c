/* Loads, stores and fences. */
#include "translate/translator.h"

#include <string.h>

enum { MAX_ELEMENTS = 8, MAX_ATOMIC_BYTES = 8, WIDE_BYTES = 16 };

/* How other threads may see an access. */
typedef struct Visibility {
    bool is_volatile;
    LLVMAtomicOrdering order;
} Visibility;

static Value describe(Translator *t, Value inst, Access access, LLVMTypeRef type) {
    size_t size = ir_size_of(t->ir, type);
    LLVMSetAlignment(inst, size < MAX_ATOMIC_BYTES ? (unsigned)size : MAX_ATOMIC_BYTES);
    ir_tag_access(t->ir, inst, access.memory);
    return inst;
}

Value load_from(Translator *t, Access access, LLVMTypeRef type) {
    Value load = describe(t, LLVMBuildLoad2(t->builder, type, access.pointer, ""), access, type);
    if (access.is_invariant)
        ir_mark_invariant(load);
    return load;
}

Value store_to(Translator *t, Access access, Value value) {
    return describe(t, LLVMBuildStore(t->builder, value, access.pointer), access, LLVMTypeOf(value));
}

/* Returns LLVMAtomicOrderingNotAtomic if the instruction names none. */
LLVMAtomicOrdering memory_order(Translator *t) {
    static const LLVMAtomicOrdering orders[] = {
        LLVMAtomicOrderingNotAtomic, LLVMAtomicOrderingMonotonic,      LLVMAtomicOrderingAcquire,
        LLVMAtomicOrderingRelease,   LLVMAtomicOrderingAcquireRelease, LLVMAtomicOrderingSequentiallyConsistent,
    };
    return orders[choice(t, "relaxed|acquire|release|acq_rel|sc") + 1];
}

/* On the CPU, scopes beyond the block all become LLVM's default, the system. */
void set_scope(Translator *t, Value atomic) {
    enum { CTA, CLUSTER, GPU, SYSTEM };
    int scope = has(t, "gl") ? GPU : choice(t, "cta|cluster|gpu|sys");
    const char *name = t->dialect->scopes[scope < 0 ? GPU : scope] ?: scope == CTA ? "block" : "";
    LLVMSetAtomicSyncScopeID(atomic, LLVMGetSyncScopeID(t->ir->context, name, strlen(name)));
}

static void add_fence(Translator *t, LLVMAtomicOrdering order) {
    set_scope(t, LLVMBuildFence(t->builder, order, false, ""));
}

void emit_fence(Translator *t) {
    LLVMAtomicOrdering order = is(t, "membar") ? LLVMAtomicOrderingSequentiallyConsistent : memory_order(t);
    add_fence(t, order == LLVMAtomicOrderingNotAtomic ? LLVMAtomicOrderingAcquireRelease : order);
}

/* NVIDIA's GPUs see to progress themselves. */
static void emit_observation(Translator *t) {
    if (!t->dialect->sm)
        MARK(t, OBSERVE, NULL);
}

void emit_sleep(Translator *t) {
    if (!t->dialect->sm)
        MARK(t, SLEEP, source(t, 0));
}

static Visibility visibility_of(Translator *t) {
    return (Visibility){has(t, "volatile|mmio|cv"), memory_order(t)};
}

static Value make_visible(Translator *t, Value inst, Visibility visibility) {
    LLVMSetVolatile(inst, visibility.is_volatile);
    if (visibility.order != LLVMAtomicOrderingNotAtomic) {
        LLVMSetOrdering(inst, visibility.order);
        set_scope(t, inst);
    }
    return inst;
}

/* Programs such as look-back scans keep a flag and its value in one volatile vector, and rely on seeing both or
 * neither. So these move whole, in units of up to 16 bytes. Returns how many elements make a unit. */
static unsigned elements_per_unit(const Translator *t, Visibility visibility) {
    if (!visibility.is_volatile && visibility.order == LLVMAtomicOrderingNotAtomic)
        return 1;
    unsigned most = 8 * WIDE_BYTES / t->type->bits;
    return t->mnemonic->vector_length < most ? t->mnemonic->vector_length : most;
}

static Value load_unit(Translator *t, Access access, LLVMTypeRef type, Visibility visibility) {
    if (ir_size_of(t->ir, type) < WIDE_BYTES)
        return make_visible(t, load_from(t, access, type), visibility);
    if (visibility.is_volatile || visibility.order != LLVMAtomicOrderingNotAtomic) {
        Value copy = LLVMBuildAlloca(t->entry_builder, LLVMArrayType2(t->ir->i64, 2), "copy");
        BUILTIN(t, "builtin_load_whole", copy, access.pointer);
        access = (Access){.pointer = copy};
    }
    Value low = make_visible(t, load_from(t, access, t->ir->i64), visibility);
    Value high = load_from(t, advance(t, access, sizeof(uint64_t)), t->ir->i64);
    return join(t, (Value[]){low, high}, 2);
}

static void store_unit(Translator *t, Access access, Value value, Visibility visibility) {
    if (bits_of(value) < 8 * WIDE_BYTES) {
        make_visible(t, store_to(t, access, value), visibility);
    } else if (visibility.is_volatile || visibility.order != LLVMAtomicOrderingNotAtomic) {
        add_fence(t, LLVMAtomicOrderingRelease);
        BUILTIN(t, "builtin_store_whole", access.pointer, piece(t, value, 0, 64), piece(t, value, 1, 64));
    } else {
        store_to(t, access, piece(t, value, 0, 64));
        store_to(t, advance(t, access, sizeof(uint64_t)), piece(t, value, 1, 64));
    }
}

/* A GPU moves an ordinary vector in one instruction, and the ISA says that it is aligned to its size. */
static bool moves_as_vector(const Translator *t, Visibility visibility) {
    return t->dialect->gpus && t->mnemonic->vector_length > 1 && t->mnemonic->spaces[0] != PTX_PARAM &&
           t->type->bits < 8 * WIDE_BYTES && !visibility.is_volatile && !visibility.order;
}

static LLVMTypeRef vector_type(const Translator *t) {
    return LLVMVectorType(llvm_type(t, t->type), t->mnemonic->vector_length);
}

static Value align_vector(Translator *t, Value access) {
    size_t size = ir_size_of(t->ir, vector_type(t));
    LLVMSetAlignment(access, size < WIDE_BYTES ? (unsigned)size : WIDE_BYTES);
    return access;
}

static void load_vector(Translator *t, Access access, PtxOperand *const *results) {
    Value vector = align_vector(t, load_from(t, access, vector_type(t)));
    for (unsigned i = 0; i < t->mnemonic->vector_length; i++)
        write_operand(t, results[i], LLVMBuildExtractElement(t->builder, vector, word(t, i), ""));
}

static void store_vector(Translator *t, Access access, PtxOperand *const *values) {
    Value vector = LLVMGetPoison(vector_type(t));
    for (unsigned i = 0; i < t->mnemonic->vector_length; i++)
        vector = LLVMBuildInsertElement(t->builder, vector, read_operand(t, values[i]), word(t, i), "");
    align_vector(t, store_to(t, access, vector));
}

void emit_load(Translator *t) {
    Visibility visibility = visibility_of(t);
    if (ptx_has_modifier(t->mnemonic, "cg") && !ptx_has_modifier(t->mnemonic, "nc"))
        emit_observation(t);
    Access access = probed_access(t, 1, PROBE_LOAD);
    PtxOperand *const *results = operand(t, 0)->items.items;
    if (moves_as_vector(t, visibility)) {
        load_vector(t, access, results);
        return;
    }
    unsigned bits = t->type->bits, step = elements_per_unit(t, visibility);
    LLVMTypeRef type = step == 1 ? llvm_type(t, t->type) : int_type(t, step * bits);
    for (unsigned i = 0; i < t->mnemonic->vector_length; i += step) {
        Value unit = load_unit(t, advance(t, access, i * bits / 8), type, visibility);
        if (LLVMIsALoadInst(unit) && ptx_has_modifier(t->mnemonic, "nc"))
            ir_set_metadata(unit, IR_READ_ONLY, NULL, 0);
        if (!i && bits == 8 && step == 1 && LLVMIsALoadInst(unit) && access.memory != IR_MEMORY_ANY)
            align_vector(t, unit); /* It tells the vectorizer that unused bytes may be read. */
        for (unsigned k = 0; k < step; k++)
            write_operand(t, results[i + k], step == 1 ? unit : piece(t, unit, k, bits));
    }
}

void emit_store(Translator *t) {
    Visibility visibility = visibility_of(t);
    Access access = probed_access(t, 0, PROBE_STORE);
    if (access.is_invariant)
        malformed(t, "a kernel's parameters cannot be written");
    PtxOperand *const *values = operand(t, 1)->items.items;
    bool has_gaps = false;
    for (unsigned i = 0; i < t->mnemonic->vector_length; i++)
        has_gaps |= values[i]->kind == PTX_OPERAND_SINK;
    if (!has_gaps && moves_as_vector(t, visibility)) {
        store_vector(t, access, values);
        return;
    }
    unsigned step = has_gaps ? 1 : elements_per_unit(t, visibility);
    for (unsigned i = 0; i < t->mnemonic->vector_length; i += step) {
        if (values[i]->kind == PTX_OPERAND_SINK)
            continue;
        Value elements[MAX_ELEMENTS];
        for (unsigned k = 0; k < step; k++)
            elements[k] = read_operand(t, values[i + k]);
        store_unit(t, advance(t, access, i * t->type->bits / 8), join(t, elements, step), visibility);
    }
}

/* Cache policies are hints, so any value serves. */
void emit_createpolicy(Translator *t) {
    set_result(t, ir_i64(t->ir, 0));
}

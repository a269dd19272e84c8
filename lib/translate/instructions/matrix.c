/* Warp-wide matrix instructions. Each lane puts its registers in the warp's slots, and lib/translate/builtins does the
 * rest. */
#include "ir/matrix.h"
#include "translate/translator.h"

#include <assert.h>
#include <ocelot/abi.h>
#include <stdlib.h>

enum { WMMA_F16_REGISTERS = 8, LINE_ALIGNMENT = 16 };

typedef struct Shape {
    unsigned m, n, k;
    bool is_column_major[2]; /* The layouts, in order. */
} Shape;

static Shape read_shape(Translator *t) {
    Shape shape = {0};
    for (unsigned i = 0, layouts = 0; i < t->mnemonic->modifier_count; i++) {
        const char *modifier = t->mnemonic->modifiers[i];
        int layout = ptx_word_index("row|col", modifier);
        char *rest = NULL;
        if (layout >= 0) {
            shape.is_column_major[layouts++] = layout;
        } else if (modifier[0] == 'm') {
            shape.m = (unsigned)strtoul(modifier + 1, &rest, 10);
            shape.n = (unsigned)strtoul(rest + 1, &rest, 10);
            shape.k = (unsigned)strtoul(rest + 1, NULL, 10);
        }
        t->used_modifiers |= (uint32_t)(layout >= 0 || rest) << i;
    }
    return shape;
}

static Fragment fragment_of(Shape shape, unsigned slot, const PtxType *type, bool is_column_major) {
    return (Fragment){
        .slot = slot,
        .lines = slot == SLOT_B ? shape.n : shape.m,
        .length = slot == SLOT_C ? shape.n : shape.k,
        .bits = type->bits,
        .exponent_bits = type->exponent_bits,
        .is_signed = is_signed(type),
        .is_transposed = is_column_major != (slot == SLOT_B),
    };
}

static const char *builtin_for(const MatrixOperation *operation) {
    static const char *const builtins[] = {
        [MATRIX_MULTIPLY] = "builtin_mma",
        [MATRIX_MULTIPLY_QUADS] = "builtin_mma_quads",
        [MATRIX_LOAD_FRAGMENT] = "builtin_load_fragment",
        [MATRIX_STORE_FRAGMENT] = "builtin_store_fragment",
        [MATRIX_LOAD_LINES] = "builtin_load_lines",
        [MATRIX_STORE_LINES] = "builtin_store_lines",
        [MATRIX_TRANSPOSE] = "builtin_transpose",
    };
    return operation->a.bits == 64  ? "builtin_mma_f64"
           : operation->a.bits == 1 ? "builtin_mma_bits"
                                    : builtins[operation->kind];
}

/* The instruction's own copy of a builtin, in which the operation is a constant. */
static Value warp_function(Translator *t, const MatrixOperation *operation) {
    Value function = map_get(&t->warp_functions, t->mnemonic);
    if (function)
        return function;
    Value bytes = LLVMConstStringInContext2(t->ir->context, (const char *)operation, sizeof *operation, true);
    Value constant = LLVMAddGlobal(t->ir->module, LLVMTypeOf(bytes), "operation");
    LLVMSetInitializer(constant, bytes);
    LLVMSetGlobalConstant(constant, true);
    LLVMSetLinkage(constant, LLVMPrivateLinkage);
    LLVMSetAlignment(constant, _Alignof(MatrixOperation));

    LLVMTypeRef type = LLVMFunctionType(t->ir->void_type, (LLVMTypeRef[]){t->ir->ptr, t->ir->i32}, 2, false);
    function = LLVMAddFunction(t->ir->module, t->mnemonic->text, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_add_attribute(function, "noinline", 0);
    ir_add_attribute(function, "nounwind", 0);
    Ir ir = *t->ir;
    ir.builder = LLVMCreateBuilderInContext(ir.context);
    LLVMPositionBuilderAtEnd(ir.builder, LLVMAppendBasicBlockInContext(ir.context, function, "entry"));
    ir_call(&ir, builtin_function(t, builtin_for(operation)), (Value[]){LLVMGetParam(function, 0), constant});
    LLVMBuildRetVoid(ir.builder);
    LLVMDisposeBuilder(ir.builder);
    map_put(t->arena, &t->warp_functions, t->mnemonic, function);
    return function;
}

static void run(Translator *t, const MatrixOperation *operation) {
    LLVMMetadataRef bytes = LLVMMDStringInContext2(t->ir->context, (const char *)operation, sizeof *operation);
    ir_set_metadata(MARK(t, WARP_APPLY, word(t, UINT32_MAX), warp_function(t, operation)), MATRIX_METADATA, &bytes, 1);
}

static void put(Translator *t, unsigned slot, Value value) {
    for (unsigned i = 0; i < bits_of(value) / 32; i++)
        MARK(t, WARP_PUT, word(t, slot + i), piece(t, value, i, 32));
}

static bool has_quads(const Translator *t) {
    return is(t, "mma") && ptx_has_modifier(t->mnemonic, "m8n8k4") && t->type->bits < 64;
}

/* Returns how many registers the fragment fills, or 0 after an error. wmma repeats an f16 factor to fill eight. */
static unsigned count_registers(Translator *t, size_t index, const Fragment *fragment) {
    const PtxOperand *vector = operand(t, index);
    unsigned lanes = has_quads(t) ? TILE_LINES : OCELOT_WARP_SIZE;
    unsigned count = fragment->lines * fragment->length * fragment->bits / lanes / vector->type->bits;
    bool repeats = is(t, "wmma.load|wmma.mma") && fragment->slot != SLOT_C && fragment->exponent_bits == 5;
    unsigned expected = repeats ? WMMA_F16_REGISTERS : count;
    if (vector->items.count == expected)
        return count;
    diag_error(t->diag, vector->loc, "expected %u register%s, not %zu", expected, expected == 1 ? "" : "s",
               vector->items.count);
    return 0;
}

static void put_fragment(Translator *t, size_t index, const Fragment *fragment) {
    const PtxOperand *vector = operand(t, index);
    unsigned count = count_registers(t, index, fragment);
    for (unsigned i = 0; i < count; i++)
        put(t, fragment->slot + i * vector->type->bits / 32, read_operand(t, vector->items.items[i]));
}

static void get_fragment(Translator *t, const Fragment *fragment) {
    const PtxOperand *vector = operand(t, 0);
    unsigned count = count_registers(t, 0, fragment), words = vector->type->bits / 32;
    for (unsigned i = 0; i < count; i++) {
        Value pieces[2];
        for (unsigned k = 0; k < words; k++)
            pieces[k] = MARK(t, WARP_GET, word(t, fragment->slot + i * words + k));
        Value value = join(t, pieces, words);
        for (size_t copy = i; copy < vector->items.count; copy += count)
            write_operand(t, vector->items.items[copy], value);
    }
}

/* It names one of the sets of a group's four threads that can hold the metadata: one thread for 128 bits of each of
 * two rows, or for 64 bits if the type has at most 8. Like ptxas, this lets 16-bit types have any selector. */
static void check_selector(Translator *t, const Fragment *a) {
    uint64_t threads = a->bits == 16 ? 1 : a->length * a->bits / (a->bits > 16 ? 128 : 64);
    if (operand(t, 5)->value >= 4 / threads)
        malformed(t, "the sparsity selector of this shape must be less than %d", (int)(4 / threads));
}

/* wmma's layouts matter only to its loads, so here only mma.m8n8k4 looks at `is_transposed`. */
void emit_mma(Translator *t) {
    Shape shape = read_shape(t);
    const PtxType *const *types = t->mnemonic->types;
    bool names_factors = t->mnemonic->type_count == 4;
    MatrixOperation operation = {
        .kind = has_quads(t) ? MATRIX_MULTIPLY_QUADS : MATRIX_MULTIPLY,
        .d = fragment_of(shape, SLOT_C, types[0], false),
        .a = fragment_of(shape, SLOT_A, names_factors ? types[1] : ptx_type("f16"), shape.is_column_major[0]),
        .b = fragment_of(shape, SLOT_B, names_factors ? types[2] : ptx_type("f16"), shape.is_column_major[1]),
        .c = fragment_of(shape, SLOT_C, types[t->mnemonic->type_count - 1], false),
        .rounding = rounding_mode(t),
        .saturates = t->type->kind != PTX_FLOAT && has(t, "satfinite"),
        .uses_xor = choice(t, "and|xor") == 1,
    };
    if (has(t, "sp|sp::ordered_metadata")) {
        operation.a.length /= 2;
        check_selector(t, &operation.a);
        put(t, SLOT_METADATA, source(t, 4));
        put(t, SLOT_SELECTOR, source(t, 5));
    }
    put_fragment(t, 1, &operation.a);
    put_fragment(t, 2, &operation.b);
    put_fragment(t, 3, &operation.c);
    run(t, &operation);
    get_fragment(t, &operation.d);
}

static bool stores(const Translator *t) {
    return is(t, "wmma.store|stmatrix");
}

/* In probed code these count as warp barriers, so it does not matter which lane speaks for which line. */
static void sync_if_probed(Translator *t) {
    if (t->options->probes)
        MARK(t, WARP_SYNC, word(t, UINT32_MAX));
}

static Access probe_line(Translator *t, Access line, unsigned lines, unsigned bytes) {
    bool is_store = stores(t);
    Value size = word(t, bytes);
    if (lines < OCELOT_WARP_SIZE)
        size = pick(t, compare_with(t, LLVMIntULT, lane_id(t), lines), size, word(t, 0));
    sync_if_probed(t);
    return probe_range(t, !is_store, line, is_store ? PROBE_STORE : PROBE_LOAD, size,
                       bytes < LINE_ALIGNMENT ? bytes : LINE_ALIGNMENT);
}

/* If any line may not be touched, all of them move to the same scrap. */
static void probe_fragment(Translator *t, const Fragment *fragment, Access *memory, Value *stride) {
    unsigned lines = fragment->is_transposed ? fragment->length : fragment->lines;
    assert(lines);
    Value elements = resize(t, apply(t, LLVMMul, lane_id(t), *stride), 64, true);
    Access line = *memory;
    line.pointer =
        ir_offset(t->ir, line.pointer, apply_with(t, LLVMAShr, apply_with(t, LLVMMul, elements, fragment->bits), 3));
    Access probed = probe_line(t, line, lines, fragment->lines * fragment->length / lines * fragment->bits / 8);
    Value is_moved = compare(t, LLVMIntNE, probed.pointer, line.pointer);
    Value is_safe = compare_with(t, LLVMIntEQ, MARK(t, BALLOT, word(t, UINT32_MAX), is_moved), 0);
    Value scrap = LLVMBuildAlloca(t->entry_builder, LLVMArrayType2(t->ir->i64, OCELOT_WARP_SIZE), "scrap");
    memory->pointer = pick(t, is_safe, memory->pointer, scrap);
    *stride = pick(t, is_safe, *stride, word(t, 0));
}

static Access memory_operand(Translator *t) {
    return access_of(t, !stores(t), t->mnemonic->spaces[0]);
}

static void move(Translator *t, const MatrixOperation *operation, Access memory) {
    bool is_store = stores(t);
    put(t, SLOT_ADDRESS, generic_address(t, memory.pointer));
    if (is_store)
        put_fragment(t, 1, &operation->d);
    run(t, operation);
    if (!is_store)
        get_fragment(t, &operation->d);
    sync_if_probed(t);
}

void emit_move_fragment(Translator *t) {
    static const unsigned slots[] = {SLOT_A, SLOT_B, SLOT_C, SLOT_C};
    Shape shape = read_shape(t);
    Fragment fragment = fragment_of(shape, slots[choice(t, "a|b|c|d")], t->type, shape.is_column_major[0]);
    Value stride = is_given(t, 2) ? source(t, 2) : word(t, fragment.is_transposed ? fragment.lines : fragment.length);
    Access memory = memory_operand(t);
    if (t->options->probes)
        probe_fragment(t, &fragment, &memory, &stride);
    put(t, SLOT_STRIDE, stride);
    move(t, &(MatrixOperation){stores(t) ? MATRIX_STORE_FRAGMENT : MATRIX_LOAD_FRAGMENT, .d = fragment}, memory);
}

static MatrixOperation square_matrices(Translator *t, MatrixKind kind) {
    Shape shape = {.m = TILE_LINES * t->mnemonic->vector_length, .k = TILE_LINES};
    return (MatrixOperation){kind, .d = fragment_of(shape, SLOT_A, t->type, has(t, "trans"))};
}

void emit_move_matrices(Translator *t) {
    MatrixOperation operation = square_matrices(t, stores(t) ? MATRIX_STORE_LINES : MATRIX_LOAD_LINES);
    move(t, &operation, probe_line(t, memory_operand(t), operation.d.lines, LINE_ALIGNMENT));
}

void emit_movmatrix(Translator *t) {
    MatrixOperation operation = square_matrices(t, MATRIX_TRANSPOSE);
    put(t, SLOT_A, source(t, 1));
    run(t, &operation);
    set_result(t, MARK(t, WARP_GET, word(t, SLOT_A)));
}

/* Accesses to shared memory in the short steps of a sorting network or a butterfly, whose length is known only at run
 * time. The gang finds that length from its first and last lanes, and tests that the others agree:
 *
 *     s[t ^ step]                   a run whose parts are swapped
 *     s[2 * t - (t & (step - 1))]   runs with gaps as long
 *
 * A register of words then lies in a *strip* of one register or two, which is moved whole and permuted. Shared memory
 * has room around it, and its other words may be written back. */
#include "transforms/vectorize/memory/scattered.h"

enum { MAX_DEPTH = 10, WORD_BYTES = 4, MAX_LANE_WORDS = 2 };

typedef struct Strips {
    Widener *w;
    Spread spread;
    unsigned length, count; /* The words in a register, and the registers that the gang moves. */
    LLVMValueRef start;
    LLVMValueRef bits; /* Of a word's number: those that are flipped, or those below the gap. */
} Strips;

static bool is_run_time_step(const Analysis *analysis, LLVMValueRef value) {
    return !LLVMIsAConstant(value) && shape_is_uniform(shape_of(analysis, value));
}

static Spread spread_of_value(const Analysis *analysis, LLVMValueRef value, unsigned depth) {
    if (depth == MAX_DEPTH || !is_pure(value) || shape_is_uniform(shape_of(analysis, value)))
        return SPREAD_UNKNOWN;
    LLVMOpcode opcode = ir_opcode(value);
    Spread own = opcode == LLVMXor ? SPREAD_SWAPPED : SPREAD_UNKNOWN, found = SPREAD_UNKNOWN;
    if (opcode == LLVMAnd || opcode == LLVMLShr || opcode == LLVMAShr || opcode == LLVMURem || opcode == LLVMSRem)
        own = SPREAD_WITH_GAPS;
    for (unsigned i = 0; i < count_inputs(value); i++) {
        LLVMValueRef input = LLVMGetOperand(value, i);
        Spread spread = is_run_time_step(analysis, input) ? own : spread_of_value(analysis, input, depth + 1);
        found = spread > found ? spread : found;
    }
    return found;
}

/* The indices are then offsets of shared memory, which are too small to wrap. */
static bool is_by_shared_offset(const Access *access, const Scattered *s) {
    LLVMValueRef root = place_of(access->w, access->inst).root;
    LLVMValueRef offset = gep_scale(access->w->analysis, root) ? LLVMGetOperand(root, 1) : NULL;
    return s->base && s->scale == 1 && offset && ir_opcode(offset) == LLVMSExt &&
           is_shared_offset(access->w->analysis, offset);
}

Spread spread_of(const Access *access, const Scattered *s) {
    const Widener *w = access->w;
    size_t words = access->size / WORD_BYTES;
    bool has_size = words && words <= MAX_LANE_WORDS && words * w->width >= lanes_in_register(w->target);
    if (!w->target->permute || w->rows > 1 || !has_size || !is_by_shared_offset(access, s))
        return SPREAD_UNKNOWN;
    return spread_of_value(w->analysis, access->pointer, 0);
}

static LLVMValueRef times(Widener *w, LLVMValueRef value, uint64_t factor) {
    return LLVMBuildMul(w->builder, value, ir_int(LLVMTypeOf(value), factor), "");
}

/* Where the items with these numbers lie. Either both operands are vectors, or neither is. */
static LLVMValueRef places_of(Widener *w, Spread spread, LLVMValueRef numbers, LLVMValueRef bits) {
    if (spread == SPREAD_SWAPPED)
        return LLVMBuildXor(w->builder, numbers, bits, "");
    return LLVMBuildSub(w->builder, times(w, numbers, 2), LLVMBuildAnd(w->builder, numbers, bits, ""), "");
}

/* Inactive lanes must agree too, so every strip is near an active one. */
static Strips find_strips(const Scattered *s, Spread spread, LLVMValueRef indices, LLVMBasicBlockRef otherwise) {
    Widener *w = s->w;
    Ir *ir = w->ir;
    LLVMBuilderRef builder = w->builder;
    uint64_t size = lane_bytes(s), words = size / WORD_BYTES, last = w->width - 1;
    indices = LLVMBuildFreeze(builder, indices, "");
    LLVMValueRef first = LLVMBuildExtractElement(builder, indices, ir_i32(ir, 0), "");
    LLVMValueRef reach =
        LLVMBuildSub(builder, LLVMBuildExtractElement(builder, indices, ir_i32(ir, last), ""), first, "");
    bool is_swapped = spread == SPREAD_SWAPPED;
    /* The last lane is `last - 2 * bits` beyond the first if they are swapped, and otherwise `2 * last - bits`. */
    LLVMValueRef bits = LLVMBuildSub(builder, ir_i32(ir, (is_swapped ? 1 : 2) * last * size), reach, "");
    bits = both(w, LLVMBuildUDiv(builder, bits, ir_i32(ir, (is_swapped ? 2 : 1) * size), ""), ir_i32(ir, last));
    LLVMValueRef start = is_swapped ? LLVMBuildSub(builder, first, times(w, bits, size), "") : first;
    LLVMValueRef places = places_of(w, spread, steps(ir->i32, 1, w->width), splat(w, bits, w->width));
    LLVMValueRef expected = LLVMBuildAdd(builder, times(w, places, size), splat(w, start, w->width), "");
    LLVMValueRef holds =
        LLVMBuildIsNull(builder, vector_to_mask(w, LLVMBuildICmp(builder, LLVMIntNE, indices, expected, "")), "");
    if (!is_swapped) {
        LLVMValueRef step = LLVMBuildAdd(builder, bits, ir_i32(ir, 1), "");
        holds = both(w, holds, LLVMBuildIsNull(builder, LLVMBuildAnd(builder, bits, step, ""), ""));
    }
    go_on_if(ir, holds, otherwise);
    unsigned length = lanes_in_register(w->target);
    return (Strips){w,
                    spread,
                    length,
                    (unsigned)words * w->width / length,
                    address_at(s, start),
                    LLVMBuildAdd(builder, times(w, bits, words), ir_i32(ir, is_swapped ? 0 : words - 1), "")};
}

/* Of one of the registers in a strip. */
static LLVMValueRef address_in(const Strips *strips, unsigned strip, unsigned part) {
    Widener *w = strips->w;
    LLVMValueRef high_bits = both(w, strips->bits, ir_i32(w->ir, 0 - (uint64_t)strips->length));
    LLVMValueRef place = places_of(w, strips->spread, ir_i32(w->ir, (uint64_t)strip * strips->length), high_bits);
    LLVMValueRef start = element_at(w, strips->start, w->ir->i32, LLVMBuildZExt(w->builder, place, w->ir->i64, ""));
    return field_address(w->ir, start, (size_t)part * strips->length * WORD_BYTES);
}

/* The same in all strips. */
static LLVMValueRef places_in_strip(const Strips *strips) {
    Widener *w = strips->w;
    LLVMValueRef low_bits = both(w, strips->bits, ir_i32(w->ir, strips->length - 1));
    return places_of(w, strips->spread, steps(w->ir->i32, 1, strips->length), splat(w, low_bits, strips->length));
}

static LLVMValueRef load_register(const Strips *strips, LLVMValueRef address) {
    Ir *ir = strips->w->ir;
    return unaligned(LLVMBuildLoad2(ir->builder, LLVMVectorType(ir->i32, strips->length), address, ""));
}

LLVMValueRef load_strips(const Scattered *s, Spread spread, LLVMValueRef indices, LLVMBasicBlockRef otherwise) {
    Widener *w = s->w;
    Strips strips = find_strips(s, spread, indices, otherwise);
    LLVMValueRef places = places_in_strip(&strips), registers[MAX_LANE_WORDS * MAX_LANES / UNROLLED_LANES] = {0};
    LLVMValueRef is_early =
        LLVMBuildICmp(w->builder, LLVMIntSLT, places, ir_int(LLVMTypeOf(places), strips.length), "");
    for (unsigned i = 0; i < strips.count; i++) {
        registers[i] = w->target->permute(w->ir, load_register(&strips, address_in(&strips, i, 0)), places);
        if (spread == SPREAD_WITH_GAPS) {
            LLVMValueRef later = w->target->permute(w->ir, load_register(&strips, address_in(&strips, i, 1)), places);
            registers[i] = LLVMBuildSelect(w->builder, is_early, registers[i], later, "");
        }
    }
    return LLVMBuildBitCast(w->builder, concatenate(w, registers, strips.count),
                            LLVMVectorType(s->element, w->width * s->fields), "");
}

/* The inverse of places_in_strip(), for places that are no gap. */
static LLVMValueRef sources_of(const Strips *strips, LLVMValueRef places) {
    Widener *w = strips->w;
    if (strips->spread == SPREAD_SWAPPED)
        return places_in_strip(strips);
    LLVMValueRef below = LLVMBuildAnd(w->builder, places, splat(w, strips->bits, strips->length), "");
    return LLVMBuildLShr(w->builder, LLVMBuildAdd(w->builder, places, below, ""), ir_int(LLVMTypeOf(places), 1), "");
}

static void store_register(const Strips *strips, LLVMValueRef address, LLVMValueRef words, LLVMValueRef changes) {
    Widener *w = strips->w;
    if (w->target->has_mask_registers) {
        call_on_run(w->ir, "llvm.masked.store", words, (LLVMValueRef[]){words, address, changes});
        return;
    }
    LLVMValueRef old = as_written(load_register(strips, address));
    unaligned(LLVMBuildStore(w->builder, LLVMBuildSelect(w->builder, changes, words, old, ""), address));
}

void store_strips(const Scattered *s, Spread spread, LLVMValueRef indices, LLVMValueRef values,
                  LLVMBasicBlockRef otherwise) {
    Widener *w = s->w;
    Ir *ir = w->ir;
    Strips strips = find_strips(s, spread, indices, otherwise);
    LLVMTypeRef words = LLVMVectorType(ir->i32, strips.count * strips.length);
    LLVMTypeRef lanes = vector_type(w, LLVMIntTypeInContext(ir->context, 8 * (unsigned)lane_bytes(s)));
    LLVMValueRef active = LLVMBuildSExt(w->builder, mask_to_vector(w, s->mask, w->width), lanes, "");
    active = LLVMBuildBitCast(w->builder, active, words, "");
    values = LLVMBuildBitCast(w->builder, LLVMBuildFreeze(w->builder, values, ""), words, "");
    for (unsigned part = 0; part < (spread == SPREAD_SWAPPED ? 1 : 2); part++) {
        LLVMValueRef places = progression(ir->i32, (uint64_t)part * strips.length, 1, strips.length);
        LLVMValueRef sources = sources_of(&strips, places);
        LLVMValueRef is_taken =
            LLVMBuildICmp(w->builder, LLVMIntEQ, w->target->permute(ir, places_in_strip(&strips), sources), places, "");
        for (unsigned i = 0; i < strips.count; i++) {
            size_t first = (size_t)i * strips.length;
            LLVMValueRef changes = is_taken;
            if (!all_are_active(w)) {
                LLVMValueRef flags = w->target->permute(ir, take_lanes(w, active, first, strips.length), sources);
                changes = LLVMBuildAnd(
                    w->builder, changes,
                    LLVMBuildICmp(w->builder, LLVMIntSLT, flags, LLVMConstNull(LLVMTypeOf(flags)), ""), "");
            }
            LLVMValueRef own = w->target->permute(ir, take_lanes(w, values, first, strips.length), sources);
            store_register(&strips, address_in(&strips, i, part), own, changes);
        }
    }
}

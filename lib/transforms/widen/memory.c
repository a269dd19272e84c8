/* Loads and stores. Each has a fast form for when the address's shape holds and the mask allows it, and otherwise
 * gathers or scatters. No store touches the memory of an inactive lane if another block may own it. */
#include "transforms/widen/widener.h"

#include <stdio.h>

enum { PAGE_BYTES = 4096, MAX_HELPER_NAME = 32, MAX_ADDRESS_DEPTH = 8 };

typedef struct Access {
    Widener *w;
    LLVMValueRef inst, pointer;
    Shape shape;         /* Of the pointer. */
    LLVMTypeRef element; /* As a vector holds it. */
    unsigned fields;     /* Elements for each lane. */
    size_t size;         /* Bytes for each lane. */
} Access;

void widen_local(Widener *w, LLVMValueRef variable) {
    Ir *ir = w->ir;
    size_t alignment = LLVMGetAlignment(variable);
    size_t lane_bytes = local_bytes_per_lane(w->analysis, variable);
    size_t offset = align_up(w->code.frame_bytes, VECTOR_ALIGNMENT),
           slack = alignment > VECTOR_ALIGNMENT ? alignment : 0;
    w->code.frame_bytes = offset + slack + lane_bytes * w->width;
    LLVMValueRef first = field_address(ir, gang_param(w, GANG_FRAME), offset);
    if (slack) {
        LLVMValueRef distance = LLVMBuildNeg(w->builder, LLVMBuildPtrToInt(w->builder, first, ir->i64, ""), "");
        first = ir_offset(ir, first, LLVMBuildAnd(w->builder, distance, ir_i64(ir, alignment - 1), ""));
    }
    for (unsigned piece = 0; piece < w->pieces; piece++)
        wide_of(w, variable)->bases[piece] =
            field_address(ir, first, local_stride(w->analysis, variable) * w->piece_lanes * piece);
}

static Access describe(Widener *w, LLVMValueRef inst, unsigned fields) {
    LLVMValueRef pointer = ir_pointer_of(inst);
    LLVMTypeRef type = ir_accessed_type(inst);
    return (Access){w,
                    inst,
                    pointer,
                    shape_of(w->analysis, pointer),
                    LLVMGetElementType(vector_type(w, type)),
                    fields,
                    fields * ir_size_of(w->ir, type)};
}

bool has_vector_form(const Widener *w, LLVMValueRef access) {
    LLVMTypeRef type = ir_accessed_type(access);
    size_t size = ir_size_of(w->ir, type);
    bool is_odd = LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) != 8 * size;
    return !is_odd && size <= sizeof(uint64_t) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

static bool is_contiguous(const Access *access) {
    return access->shape.kind == SHAPE_AFFINE && access->shape.stride == (int64_t)access->size;
}

/* Memory that only this host thread uses, and that has room for a whole vector around any lane's part of it. */
static bool is_private(const Access *access) {
    return ir_memory_of(access->w->ir, access->inst) == IR_MEMORY_SHARED ||
           is_interleaved(access->w->analysis, access->pointer);
}

/* The lanes go down through memory. */
static bool is_reversed(const Access *access) {
    return access->shape.kind == SHAPE_AFFINE && access->shape.stride == -(int64_t)access->size &&
           access->fields == 1 && (all_are_active(access->w) || is_private(access));
}

static bool has_masked_instructions(const Access *access) {
    return access->w->machine->has_mask_registers && access->fields == 1 && access->size >= sizeof(uint32_t);
}

/* Gives a new load or store what is known of the original. */
static LLVMValueRef like_original(const Access *access, LLVMValueRef built) {
    LLVMSetAlignment(built, 1);
    LLVMSetVolatile(built, LLVMGetVolatile(access->inst));
    ir_tag_access(access->w->ir, built, ir_memory_of(access->w->ir, access->inst));
    return built;
}

static LLVMValueRef call_sized_helper(const Access *access, const char *stem, LLVMValueRef *args) {
    char name[MAX_HELPER_NAME];
    snprintf(name, sizeof name, "%s%zu", stem, 8 * access->size);
    return call_helper(access->w->ir, name, args);
}

static LLVMValueRef call_masked(const Access *access, const char *name, unsigned lanes, LLVMValueRef pointer,
                                LLVMValueRef *args) {
    LLVMTypeRef overloads[] = {LLVMVectorType(access->element, lanes), LLVMTypeOf(pointer)};
    return ir_call(access->w->ir, ir_intrinsic_function(access->w->ir, name, overloads, COUNT_OF(overloads)), args);
}

static LLVMValueRef pointer_vector(Widener *w, Addresses addresses) {
    if (!addresses.base)
        return LLVMBuildIntToPtr(w->builder, addresses.index, LLVMVectorType(w->ir->ptr, w->width), "");
    if (addresses.scale > 0 && addresses.scale <= PAGE_BYTES)
        return LLVMBuildGEP2(w->builder, LLVMArrayType2(w->ir->i8, (uint64_t)addresses.scale), addresses.base,
                             &addresses.index, 1, "");
    LLVMTypeRef offsets = vector_type(w, w->ir->i64);
    LLVMValueRef index = LLVMBuildSExt(w->builder, addresses.index, offsets, "");
    return ir_offset(w->ir, addresses.base,
                     LLVMBuildMul(w->builder, index, ir_int(offsets, (uint64_t)addresses.scale), ""));
}

/* A guess about an index that was combined with a run-time mask fails in every short step of a sorting network. */
static bool often_fails(const Widener *w, LLVMValueRef value, unsigned depth) {
    Shape shape = shape_of(w->analysis, value);
    if (!shape.guessed || !is_pure(value) || depth == MAX_ADDRESS_DEPTH)
        return false;
    for (unsigned i = 0; i < count_inputs(value); i++)
        if (often_fails(w, LLVMGetOperand(value, i), depth + 1))
            return true;
    return shape.check == CHECK_LANES && LLVMIsABinaryOperator(value);
}

/* Not just a way out for a guess that rarely fails. */
static bool is_hot(const Access *access) {
    Widener *w = access->w;
    return (w->scope == w->main_scope || often_fails(w, access->pointer, 0)) && !LLVMGetVolatile(access->inst) &&
           may_expand(w);
}

static Fields gather(const Access *access) {
    Widener *w = access->w;
    Addresses addresses = addresses_of(w, access->pointer);
    if (!has_masked_instructions(access))
        return gather_fields(w, addresses, access->element, access->fields, is_hot(access));
    LLVMValueRef pointers = pointer_vector(w, addresses);
    LLVMValueRef args[] = {pointers, mask_to_vector(w, w->mask, w->width),
                           LLVMConstNull(vector_type(w, access->element))};
    return (Fields){{call_masked(access, "llvm.masked.gather", w->width, pointers, args)}};
}

static void scatter(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    Addresses addresses = addresses_of(w, access->pointer);
    if (has_masked_instructions(access)) {
        LLVMValueRef pointers = pointer_vector(w, addresses);
        call_masked(access, "llvm.masked.scatter", w->width, pointers,
                    (LLVMValueRef[]){values, pointers, mask_to_vector(w, w->mask, w->width)});
        return;
    }
    LLVMValueRef args[] = {spill(w, SCRATCH_STORED, values), spill(w, SCRATCH_INDEX, addresses.index), w->mask,
                           addresses.base, ir_i64(w->ir, (uint64_t)addresses.scale)};
    call_sized_helper(access, addresses.base ? "scatter" : "scatter_far", args);
}

/* The base, or for a piece with no active lane the middle of some scratch memory. */
static LLVMValueRef readable_base(const Access *access, unsigned piece) {
    Widener *w = access->w;
    LLVMValueRef base = base_of(w, access->pointer, piece);
    if (w->pieces == 1 || all_are_active(w))
        return base;
    LLVMValueRef scrap = field_address(w->ir, scratch(w, SCRATCH_LOADED), access->size * w->piece_lanes);
    return LLVMBuildSelect(w->builder, is_any(w, piece_mask(w, piece)), base, scrap, "");
}

/* A piece that lies within one page can be read whole if any lane of it can: the extra lanes are thrown away. */
static LLVMValueRef can_read_whole(const Access *access) {
    Widener *w = access->w;
    Ir *ir = w->ir;
    LLVMValueRef fits = ir_int(ir->i1, true);
    if (all_are_active(w) || is_private(access))
        return fits;
    for (unsigned piece = 0; piece < (access->shape.per_piece ? w->pieces : 1); piece++) {
        LLVMValueRef address = LLVMBuildPtrToInt(w->builder, base_of(w, access->pointer, piece), ir->i64, "");
        LLVMValueRef offset = LLVMBuildAnd(w->builder, address, ir_i64(ir, PAGE_BYTES - 1), "");
        fits = both(
            w, fits,
            LLVMBuildICmp(w->builder, LLVMIntULE, offset, ir_i64(ir, PAGE_BYTES - access->size * w->piece_lanes), ""));
    }
    return LLVMBuildOr(w->builder, is_all(w, w->mask), LLVMBuildFreeze(w->builder, fits, ""), "");
}

/* With a constant stride, each lane's offset goes into an instruction. */
static bool unrolls(const Access *access) {
    return access->shape.kind == SHAPE_AFFINE && access->fields == 1 && !has_masked_instructions(access) &&
           may_unroll(access->w);
}

static LLVMValueRef lane_address(const Access *access, LLVMValueRef base, unsigned lane) {
    return field_address(access->w->ir, base, (uint64_t)access->shape.stride * lane);
}

static LLVMValueRef load_strided(const Access *access, LLVMValueRef base) {
    Widener *w = access->w;
    LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(access->element, w->piece_lanes));
    for (unsigned lane = 0; lane < w->piece_lanes; lane++) {
        LLVMValueRef value =
            like_original(access, LLVMBuildLoad2(w->builder, access->element, lane_address(access, base, lane), ""));
        vector = LLVMBuildInsertElement(w->builder, vector, value, ir_i64(w->ir, lane), "");
    }
    return vector;
}

static LLVMValueRef load_reversed(const Access *access, LLVMTypeRef type, LLVMValueRef base) {
    Widener *w = access->w;
    unsigned last = w->piece_lanes - 1;
    LLVMValueRef vector = like_original(access, LLVMBuildLoad2(w->builder, type, lane_address(access, base, last), ""));
    return LLVMBuildShuffleVector(w->builder, vector, LLVMGetPoison(type),
                                  progression(w->ir->i32, last, UINT64_MAX, w->piece_lanes), "");
}

static LLVMValueRef load_piece(const Access *access, unsigned piece) {
    Widener *w = access->w;
    LLVMTypeRef type = LLVMVectorType(access->element, w->piece_lanes * access->fields);
    if (is_contiguous(access) && has_masked_instructions(access) && !all_are_active(w)) {
        LLVMValueRef base = base_of(w, access->pointer, piece);
        LLVMValueRef args[] = {base, mask_to_vector(w, piece_mask(w, piece), w->piece_lanes), LLVMConstNull(type)};
        return call_masked(access, "llvm.masked.load", w->piece_lanes, base, args);
    }
    LLVMValueRef base = access->shape.per_piece ? readable_base(access, piece) : base_of(w, access->pointer, 0);
    if (is_contiguous(access))
        return like_original(access, LLVMBuildLoad2(w->builder, type, base, ""));
    if (is_reversed(access))
        return load_reversed(access, type, base);
    if (access->shape.stride)
        return load_strided(access, base);
    return splat(w, like_original(access, LLVMBuildLoad2(w->builder, access->element, base, "")), w->piece_lanes);
}

static Fields load_pieces(const Access *access) {
    Widener *w = access->w;
    LLVMValueRef pieces[MAX_PIECES] = {0};
    for (unsigned piece = 0; piece < w->pieces; piece++)
        pieces[piece] = load_piece(access, piece);
    LLVMValueRef records = concatenate(w, pieces, w->pieces);
    Fields fields = {0};
    for (unsigned i = 0; i < access->fields; i++)
        fields.of[i] = take_field(w, records, i, access->fields);
    return fields;
}

static Fields load_fields(const Access *access) {
    Widener *w = access->w;
    bool is_whole = !access->shape.stride || is_contiguous(access) || is_reversed(access);
    if (access->shape.kind != SHAPE_AFFINE || !(is_whole || unrolls(access)))
        return gather(access);
    LLVMValueRef is_fast = holds_of(w, access->pointer);
    if (is_contiguous(access) && !has_masked_instructions(access))
        is_fast = both(w, is_fast, can_read_whole(access));
    if (LLVMIsAConstant(is_fast))
        return LLVMIsNull(is_fast) ? gather(access) : load_pieces(access);
    IrIf branch = ir_if(w->ir, is_fast, ODDS_LIKELY);
    Fields fields = load_pieces(access);
    ir_else(w->ir, &branch);
    start_side_scope(w);
    Fields gathered = gather(access);
    end_side_scope(w);
    ir_end_if(w->ir, &branch);
    for (unsigned i = 0; i < access->fields; i++)
        fields.of[i] = ir_merge(w->ir, &branch, fields.of[i], gathered.of[i]);
    return fields;
}

/* The first field's load brings the whole record. */
static void load_record(Widener *w, LLVMValueRef load) {
    const Record *record = record_of(w, load);
    if (record->fields[0] != load)
        return;
    Access access = describe(w, load, record->count);
    prefetch_ahead(w, load);
    Fields fields = load_fields(&access);
    for (unsigned i = 0; i < record->count; i++)
        set_vector(w, record->fields[i], fields.of[i]);
}

void widen_load(Widener *w, LLVMValueRef load) {
    Access access = describe(w, load, 1);
    Shape shape = shape_of(w->analysis, load);
    if (shape_is_uniform(shape)) {
        prefetch_walk(w, load);
        set_uniform(w, load, copy_for_piece(w, load, 0));
    } else if (shape_is_piecewise_uniform(shape)) {
        for (unsigned piece = 0; piece < w->pieces; piece++) {
            LLVMValueRef base = readable_base(&access, piece), copy = plain_copy(w, load);
            LLVMSetOperand(copy, 0, base);
            wide_of(w, load)->bases[piece] = copy;
        }
    } else if (has_vector_form(w, load)) {
        load_record(w, load);
    } else {
        run_lane_by_lane(w, load);
    }
}

static void store_whole(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    for (unsigned piece = 0; piece < w->pieces; piece++)
        like_original(access,
                      LLVMBuildStore(w->builder, take_piece(w, values, piece), base_of(w, access->pointer, piece)));
}

static void store_masked(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    LLVMValueRef spilled = has_masked_instructions(access) ? NULL : spill(w, SCRATCH_STORED, values);
    for (unsigned piece = 0; piece < w->pieces; piece++) {
        LLVMValueRef base = base_of(w, access->pointer, piece), mask = piece_mask(w, piece);
        if (spilled) {
            LLVMValueRef source = field_address(w->ir, spilled, access->size * w->piece_lanes * piece);
            call_sized_helper(access, "store", (LLVMValueRef[]){source, base, mask});
        } else {
            LLVMValueRef args[] = {take_piece(w, values, piece), base, mask_to_vector(w, mask, w->piece_lanes)};
            call_masked(access, "llvm.masked.store", w->piece_lanes, base, args);
        }
    }
}

/* Inactive lanes write back what they read. */
static void store_blended(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    for (unsigned piece = 0; piece < w->pieces; piece++) {
        LLVMValueRef base = readable_base(access, piece), fresh = take_piece(w, values, piece);
        LLVMValueRef old = like_original(access, LLVMBuildLoad2(w->builder, LLVMTypeOf(fresh), base, ""));
        LLVMSetVolatile(old, true); /* Or the back end makes a slow masked store of it. */
        LLVMValueRef lanes = mask_to_vector(w, piece_mask(w, piece), w->piece_lanes);
        like_original(access, LLVMBuildStore(w->builder, LLVMBuildSelect(w->builder, lanes, fresh, old, ""), base));
    }
}

static void store_contiguous(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    if (all_are_active(w)) {
        store_whole(access, values);
    } else if (has_masked_instructions(access)) {
        store_masked(access, values);
    } else if (is_private(access) && access->fields == 1) {
        store_blended(access, values);
    } else {
        IrIf branch = ir_if(w->ir, is_all(w, w->mask), ODDS_LIKELY);
        store_whole(access, values);
        ir_else(w->ir, &branch);
        store_masked(access, values);
        ir_end_if(w->ir, &branch);
    }
}

static void store_vector(const Access *access, LLVMValueRef values) {
    Widener *w = access->w;
    if (!is_contiguous(access)) {
        scatter(access, values);
    } else if (!access->shape.guessed) {
        store_contiguous(access, values);
    } else {
        IrIf branch = ir_if(w->ir, holds_of(w, access->pointer), ODDS_LIKELY);
        store_contiguous(access, values);
        ir_else(w->ir, &branch);
        start_side_scope(w);
        scatter(access, values);
        end_side_scope(w);
        ir_end_if(w->ir, &branch);
    }
}

/* Of lanes that store to one address the last wins, as it does in a scatter and in the thread tier. */
static void store_last_lane(Widener *w, LLVMValueRef store, LLVMValueRef lanes, unsigned piece) {
    Ir *ir = w->ir;
    LLVMValueRef above = ir_intrinsic(ir, "llvm.ctlz", ir->i32, (LLVMValueRef[]){lanes, ir_int(ir->i1, true)});
    LLVMValueRef last = LLVMBuildSub(w->builder, ir_i32(ir, MAX_LANES - 1 + piece * w->piece_lanes), above, "");
    LLVMValueRef value = value_in_lane(w, LLVMGetOperand(store, 0), last), copy = plain_copy(w, store);
    LLVMSetOperand(copy, 0, value);
    LLVMSetOperand(copy, 1, base_of(w, LLVMGetOperand(store, 1), piece));
}

static void store_last_lanes(Widener *w, LLVMValueRef store) {
    for (unsigned piece = 0; piece < w->pieces; piece++) {
        LLVMValueRef lanes = piece_mask(w, piece);
        IrIf branch = ir_if(w->ir, is_any(w, lanes), ODDS_EVEN);
        start_side_scope(w);
        store_last_lane(w, store, lanes, piece);
        end_side_scope(w);
        ir_end_if(w->ir, &branch);
    }
}

/* The last field's store writes the whole record. */
static void store_record(Widener *w, LLVMValueRef store) {
    const Record *record = record_of(w, store);
    if (record->fields[record->count - 1] != store)
        return;
    LLVMValueRef fields[MAX_FIELDS] = {0};
    for (unsigned i = 0; i < record->count; i++)
        fields[i] = vector_of(w, LLVMGetOperand(record->fields[i], 0));
    Access access = describe(w, record->fields[0], record->count);
    prefetch_ahead(w, access.inst);
    store_vector(&access, weave_fields(w, fields, record->count));
}

void widen_store(Widener *w, LLVMValueRef store) {
    Shape address = shape_of(w->analysis, ir_pointer_of(store));
    if (shape_is_uniform(address))
        store_last_lane(w, store, w->mask, 0);
    else if (shape_is_piecewise_uniform(address))
        store_last_lanes(w, store);
    else if (has_vector_form(w, store))
        store_record(w, store);
    else
        run_lane_by_lane(w, store);
}

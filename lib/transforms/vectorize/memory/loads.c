/* A load may read the memory of inactive lanes, wherever that cannot fault. */
#include "transforms/vectorize/memory/cells.h"

/* A row that lies within one page can be read whole if any lane of it can: the extra lanes are thrown away. */
static LLVMValueRef can_read_whole(const Access *access) {
    Widener *w = access->w;
    Ir *ir = w->ir;
    LLVMValueRef fits = ir_int(ir->i1, true);
    if (all_are_active(w) || is_private(access))
        return fits;
    for (unsigned row = 0; row < (access->shape.per_row ? w->rows : 1); row++)
        fits = both(w, fits, lies_in_page(ir, base_of(w, access->pointer, row), access->size * w->row_lanes));
    return LLVMBuildOr(w->builder, is_all(w, w->mask), LLVMBuildFreeze(w->builder, fits, ""), "");
}

static LLVMValueRef load_row(const Access *access, unsigned row) {
    Widener *w = access->w;
    LLVMTypeRef type = LLVMVectorType(access->element, w->row_lanes);
    if (is_contiguous(access) && has_masked_instructions(access) && !all_are_active(w) && !is_private(access)) {
        LLVMValueRef base = base_of(w, access->pointer, row);
        LLVMValueRef args[] = {base, mask_to_vector(w, row_mask(w, row), w->row_lanes), LLVMConstNull(type)};
        return call_masked(access, "llvm.masked.load", w->row_lanes, base, args);
    }
    LLVMValueRef base = access->shape.per_row ? readable_base(access, row) : base_of(w, access->pointer, 0);
    if (is_contiguous(access))
        return like_original(access, LLVMBuildLoad2(w->builder, type, base, ""));
    return splat(w, like_original(access, LLVMBuildLoad2(w->builder, access->element, base, "")), w->row_lanes);
}

static LLVMValueRef load_rows(const Access *access) {
    Widener *w = access->w;
    LLVMValueRef rows[MAX_ROWS] = {0};
    for (unsigned row = 0; row < w->rows; row++)
        rows[row] = load_row(access, row);
    return concatenate(w, rows, w->rows);
}

/* The lanes of a row read neighbours, or all the same. */
static LLVMValueRef load_whole(const Access *access) {
    Widener *w = access->w;
    LLVMValueRef is_fast = guard_of(w, access->pointer);
    if (is_contiguous(access) && !has_masked_instructions(access))
        is_fast = both(w, is_fast, can_read_whole(access));
    if (LLVMIsAConstant(is_fast))
        return LLVMIsNull(is_fast) ? gather(access).of[0] : load_rows(access);
    IrIf branch = ir_if(w->ir, is_fast, ODDS_LIKELY);
    LLVMValueRef loaded = load_rows(access);
    ir_else(w->ir, &branch);
    start_side_scope(w);
    LLVMValueRef gathered =
        access->fields == 1 && prefers_cells(w, access->pointer) ? load_cells(access) : gather(access).of[0];
    end_side_scope(w);
    ir_end_if(w->ir, &branch);
    return ir_merge(w->ir, &branch, loaded, gathered);
}

/* Shifts are cheaper than sorting bytes into vectors, and fold away where the kernel joins the bytes again. */
static void gather_as_words(Access access, const InterleaveGroup *group) {
    Widener *w = access.w;
    LLVMTypeRef part = vector_type(w, access.element);
    unsigned bits = LLVMGetIntTypeWidth(access.element);
    access.element = w->ir->i32;
    access.fields = (unsigned)(access.size / sizeof(uint32_t));
    Fields words = gather(&access);
    for (unsigned i = 0; i < group->count; i++) {
        LLVMValueRef word = words.of[i * bits / 32];
        word = LLVMBuildLShr(w->builder, word, ir_int(LLVMTypeOf(word), i * bits % 32), "");
        set_vector(w, group->fields[i], LLVMBuildTrunc(w->builder, word, part, ""));
    }
}

/* The first field's load brings the whole group. */
static void load_group(Widener *w, LLVMValueRef load) {
    const InterleaveGroup *group = interleave_group_of(w, load);
    if (group->fields[0] != load)
        return;
    Access access = describe_access(w, load, group->count);
    prefetch_ahead(w, load);
    if (loads_part_of_word(load) && access.size >= sizeof(uint32_t)) {
        gather_as_words(access, group);
        return;
    }
    Fields fields = is_whole(&access) ? (Fields){{load_whole(&access)}} : gather(&access);
    for (unsigned i = 0; i < group->count; i++)
        set_vector(w, group->fields[i], fields.of[i]);
}

void widen_load(Widener *w, LLVMValueRef load) {
    Access access = describe_access(w, load, 1);
    Shape shape = shape_of(w->analysis, load);
    if (shape_is_uniform(shape)) {
        prefetch_walk(w, load);
        set_uniform(w, load, copy_for_row(w, load, 0));
    } else if (shape_is_uniform_in_rows(shape)) {
        for (unsigned row = 0; row < w->rows; row++) {
            LLVMValueRef base = readable_base(&access, row), copy = plain_copy(w, load);
            LLVMSetOperand(copy, 0, base);
            wide_of(w, load)->bases[row] = copy;
        }
    } else if (record_of(w, load)) {
        load_record(w, record_of(w, load), load);
    } else if (has_vector_form(w, load)) {
        load_group(w, load);
    } else {
        run_lane_by_lane(w, load);
    }
}

/* Loads a record in pieces, or gathers it if its pattern fails or a piece might fault. */
#include "transforms/vectorize/memory/cells.h"

static size_t count_registers(const Widener *w, const Record *record) {
    return record->columns.count * w->width / record->length;
}

/* Where each cell is, when the cells lie column after column, or `are_packed` lane after lane. */
static int *list_elements(Widener *w, const Record *record, bool are_packed) {
    size_t columns = record->columns.count;
    int *elements = arena_array(w->arena, int, columns * w->width);
    for (size_t i = 0; i < columns * w->width; i++)
        elements[i] = (int)(are_packed ? i % w->width * columns + i / w->width : i);
    return elements;
}

static void join_columns(Widener *w, Record *record, LLVMValueRef *registers) {
    unsigned count = w->width / record->length;
    for (size_t i = 0; i < record->columns.count; i++)
        record->columns.items[i].vector = concatenate(w, &registers[i * count], count);
}

void unpack_columns(Widener *w, Record *record) {
    unsigned count = (unsigned)count_registers(w, record);
    Network network = {record->length, count, count, .element_bytes = record->cell_bytes};
    plan_network(w->arena, &network, list_elements(w, record, true));
    join_columns(w, record, build_network(w, &network, record->packed));
}

static LLVMValueRef *list_columns(Widener *w, const Record *record) {
    LLVMValueRef *vectors = arena_array(w->arena, LLVMValueRef, record->columns.count);
    for (size_t i = 0; i < record->columns.count; i++)
        vectors[i] =
            LLVMBuildBitCast(w->builder, record->columns.items[i].vector, vector_type(w, record->cell_type), "");
    return vectors;
}

static LLVMValueRef *pack_columns(Widener *w, const Record *record, const LLVMValueRef *vectors) {
    size_t count = count_registers(w, record), columns = record->columns.count;
    LLVMValueRef *sources = arena_array(w->arena, LLVMValueRef, count);
    int *wanted = arena_array(w->arena, int, columns * w->width);
    for (size_t i = 0; i < columns * w->width; i++)
        wanted[i] = (int)(i % columns * w->width + i / columns);
    for (size_t i = 0; i < count; i++)
        sources[i] =
            take_lanes(w, vectors[i * record->length / w->width], i * record->length % w->width, record->length);
    Network network = {record->length, (unsigned)count, (unsigned)count, .element_bytes = record->cell_bytes};
    plan_network(w->arena, &network, wanted);
    return build_network(w, &network, sources);
}

/* This and load_pieces() return the columns, or the packed registers of a record that is copied. Narrow fields are
 * taken out only after the two have joined, where LLVM can fold that with their extension. */
static LLVMValueRef *gather_record(Widener *w, Record *record) {
    for (size_t first = 0, count; first < record->fields.count; first += count) {
        count = count_neighbours(record, first);
        Access access = describe_access(w, record->fields.items[first].access, (unsigned)count);
        Fields fields = gather(&access);
        for (size_t i = 0; i < count; i++)
            record->fields.items[first + i].vector = fields.of[i];
    }
    regroup_bytes(w, &record->columns, &record->fields);
    return record->is_copied ? pack_columns(w, record, list_columns(w, record)) : list_columns(w, record);
}

/* Shared memory can be read around any active lane. */
static bool needs_masks(const Widener *w, const Record *record, const Cover *cover) {
    return !all_are_active(w) && !(record->is_shared && cover->spans.count <= FEW_CLASSES);
}

static bool uses_masks(const Widener *w, const Record *record, const Cover *cover) {
    return needs_masks(w, record, cover) && w->target->has_mask_registers && suits_masks(record, cover);
}

static LLVMValueRef load_piece(Widener *w, const Record *record, const Cover *cover, const Piece *piece,
                               LLVMValueRef span) {
    Access access = describe_access(w, record->first, 1);
    access.element = record->cell_type;
    bool is_scalar = piece->is_splat || cover->piece_length == 1;
    LLVMTypeRef type = is_scalar ? record->cell_type : LLVMVectorType(record->cell_type, cover->piece_length);
    LLVMValueRef address = field_address(w->ir, span, (size_t)piece->offset);
    if (!uses_masks(w, record, cover))
        return like_original(&access, LLVMBuildLoad2(w->builder, type, address, ""));
    LLVMValueRef args[] = {address, mask_piece(w, cover, piece, w->mask), LLVMConstNull(type)};
    return call_masked(&access, "llvm.masked.load", cover->piece_length, address, args);
}

static LLVMValueRef *load_pieces(Widener *w, Record *record, const Cover *cover, LLVMValueRef *addresses) {
    unsigned per_register = record->length / cover->piece_length;
    LLVMTypeRef type = LLVMVectorType(record->cell_type, cover->piece_length);
    LLVMValueRef *sources = arena_array(w->arena, LLVMValueRef, cover->network.sources),
                 *slots = arena_array(w->arena, LLVMValueRef, cover->network.sources * per_register);
    if (cover->spans.count <= FEW_CLASSES)
        redirect_idle_spans(w, cover, addresses);
    vec_each(piece, &cover->pieces) {
        LLVMValueRef value = load_piece(w, record, cover, piece, addresses[piece->span]),
                     *source = &sources[piece->place / record->length];
        if (piece->is_splat)
            *source = splat(w, value, record->length);
        else if (cover->piece_length == 1)
            *source = LLVMBuildInsertElement(
                w->builder, *source ?: LLVMGetPoison(LLVMVectorType(record->cell_type, record->length)), value,
                ir_i64(w->ir, piece->place % record->length), "");
        else
            slots[piece->place / cover->piece_length] = value;
    }
    for (size_t i = 0; i < cover->network.sources * per_register; i++)
        slots[i] = slots[i] ?: LLVMGetPoison(type);
    for (size_t i = 0; i < cover->network.sources; i++)
        sources[i] = sources[i] ?: concatenate(w, &slots[i * per_register], per_register);
    LLVMValueRef *registers = build_network(w, &cover->network, sources);
    if (record->is_copied)
        return registers;
    join_columns(w, record, registers);
    return list_columns(w, record);
}

/* A span that lies within one page can be read whole if any lane of it can. */
static LLVMValueRef can_read_pieces(Widener *w, const Record *record, const Cover *cover, LLVMValueRef *addresses) {
    Ir *ir = w->ir;
    LLVMValueRef fits = ir_int(ir->i1, true);
    if (!needs_masks(w, record, cover) || uses_masks(w, record, cover))
        return fits;
    if (cover->spans.count > FEW_CLASSES)
        return is_full(w, record);
    for (size_t i = 0; i < cover->spans.count; i++) {
        const Span *span = &cover->spans.items[i];
        fits = both(w, fits, lies_in_page(ir, addresses[i], (size_t)(span->high - span->low)));
    }
    return LLVMBuildOr(w->builder, is_full(w, record), LLVMBuildFreeze(w->builder, fits, ""), "");
}

static LLVMValueRef *load_or_gather(Widener *w, Record *record, const Cover *cover) {
    if (!is_worth_building(w, record, cover))
        return gather_record(w, record);
    LLVMValueRef *addresses = span_addresses(w, record, cover);
    LLVMValueRef is_fast = both(w, guard_of_pattern(w, record->root), can_read_pieces(w, record, cover, addresses));
    if (is_fast == ir_int(w->ir->i1, true))
        return load_pieces(w, record, cover, addresses);
    IrIf branch = ir_if(w->ir, is_fast, ODDS_LIKELY);
    LLVMValueRef *values = load_pieces(w, record, cover, addresses);
    ir_else(w->ir, &branch);
    NodeBudget budget = begin_slow_path(w);
    bool is_rare = prefers_cells(w, record->root) && (cover->spans.count <= FEW_CLASSES || all_are_active(w));
    LLVMValueRef *gathered = is_rare && has_few_cells(record) ? load_record_cells(w, record) : gather_record(w, record);
    end_slow_path(w, budget);
    ir_end_if(w->ir, &branch);
    for (size_t i = 0; i < (record->is_copied ? count_registers(w, record) : record->columns.count); i++)
        values[i] = ir_merge(w->ir, &branch, values[i], gathered[i]);
    return values;
}

/* The addresses of the later fields may be yet to come. */
static void widen_address(Widener *w, const Record *record, LLVMValueRef pointer) {
    if (pointer == record->root || LLVMGetInstructionParent(pointer) != LLVMGetInstructionParent(record->first))
        return;
    widen_address(w, record, LLVMGetOperand(pointer, 0));
    widen_arithmetic(w, pointer);
}

void load_record(Widener *w, Record *record, LLVMValueRef load) {
    if (load != record->first)
        return;
    Arena arena = {0};
    vec_each(field, &record->fields)
        if (field->access != record->first)
            widen_address(w, record, ir_pointer_of(field->access));
    prefetch_ahead(w, record->first);
    Cover cover = cover_record(w, &arena, record, list_elements(w, record, record->is_copied),
                               (unsigned)count_registers(w, record));
    LLVMValueRef *values = load_or_gather(w, record, &cover);
    if (record->is_copied) {
        record->packed = values;
        unpack_columns(w, record);
    }
    for (size_t i = 0; !record->is_copied && i < record->columns.count; i++)
        record->columns.items[i].vector = values[i];
    regroup_bytes(w, &record->fields, &record->columns);
    vec_each(field, &record->fields)
        set_vector(w, field->access,
                   LLVMBuildBitCast(w->builder, field->vector, vector_type(w, LLVMTypeOf(field->access)), ""));
    arena_free(&arena);
}

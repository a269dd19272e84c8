/* Stores a record in pieces, or scatters it if its pattern fails or its inactive lanes cannot be left out. */
#include "transforms/vectorize/memory/cells.h"

/* What goes into the network. */
typedef struct Sources {
    ValueVec registers;
    int *elements;
} Sources;

static LLVMValueRef loaded_value(const Extent *field) {
    return without_bitcasts(LLVMGetOperand(field->access, 0));
}

/* The packed record that all the fields come from, if there is one. */
static Record *original_of(const Widener *w, const Record *record) {
    Record *original = map_get(&w->records, loaded_value(record->fields.items));
    vec_each(field, &record->fields)
        if (!original || map_get(&w->records, loaded_value(field)) != original || field->size != record->cell_bytes)
            return NULL;
    return original->is_copied ? original : NULL;
}

static size_t column_in(const Record *original, const Extent *field) {
    size_t column = 0;
    while (original->fields.items[column].access != loaded_value(field))
        column++;
    return column;
}

static Sources find_sources(Widener *w, Record *record) {
    const Record *original = original_of(w, record);
    size_t columns = record->columns.count;
    Sources sources = {.elements = arena_array(w->arena, int, columns * w->width)};
    LLVMTypeRef type = LLVMVectorType(record->cell_type, record->length);
    for (size_t i = 0; i < columns * w->width; i++)
        sources.elements[i] = (int)(original ? i % w->width * original->columns.count +
                                                   column_in(original, &record->fields.items[i / w->width])
                                             : i);
    if (original) {
        for (size_t i = 0; i < original->columns.count * w->width / record->length; i++)
            vec_push(w->arena, &sources.registers, LLVMBuildBitCast(w->builder, original->packed[i], type, ""));
        return sources;
    }
    regroup_bytes(w, &record->columns, &record->fields);
    vec_each(column, &record->columns) {
        LLVMValueRef vector = LLVMBuildBitCast(w->builder, column->vector, vector_type(w, record->cell_type), "");
        for (unsigned lane = 0; lane < w->width; lane += record->length)
            vec_push(w->arena, &sources.registers, take_lanes(w, vector, lane, record->length));
    }
    return sources;
}

static void scatter_record(Widener *w, const Record *record) {
    /* Unpacking it anew keeps that work off the fast path. */
    Record *original = original_of(w, record);
    if (original)
        unpack_columns(w, original);
    for (size_t first = 0, count; first < record->fields.count; first += count) {
        count = count_neighbours(record, first);
        const Extent *fields = &record->fields.items[first];
        Access access = describe_access(w, fields->access, (unsigned)count);
        LLVMValueRef vectors[MAX_FIELDS] = {0};
        for (size_t i = 0; i < count; i++) {
            LLVMValueRef vector =
                original ? original->columns.items[column_in(original, &fields[i])].vector : fields[i].vector;
            vectors[i] = LLVMBuildBitCast(w->builder, vector, vector_type(w, access.element), "");
        }
        scatter(&access, interleave_fields(w, vectors, (unsigned)count));
    }
}

static void store_masked(const Access *access, LLVMValueRef values, LLVMValueRef address, LLVMValueRef cells) {
    Widener *w = access->w;
    if (w->target->has_mask_registers) {
        address = LLVMBuildFreeze(w->builder, address, "");
        LLVMValueRef call = call_masked(access, "llvm.masked.store", LLVMGetVectorSize(LLVMTypeOf(values)), address,
                                        (LLVMValueRef[]){values, address, cells});
        ir_tag_access(w->ir, call, ir_memory_of(w->ir, access->inst));
        return;
    }
    write_back(access, load_for_write_back(access, LLVMTypeOf(values), address), cells, values);
}

static void store_pieces(Widener *w, const Record *record, const Cover *cover, const LLVMValueRef *registers,
                         const LLVMValueRef *addresses, LLVMValueRef mask) {
    Access access = describe_access(w, record->first, 1);
    access.element = record->cell_type;
    vec_each(piece, &cover->pieces) {
        LLVMValueRef whole = registers[piece->place / record->length];
        unsigned first = piece->place % record->length;
        LLVMValueRef values = cover->piece_length == 1
                                  ? LLVMBuildExtractElement(w->builder, whole, ir_i32(w->ir, first), "")
                                  : take_lanes(w, whole, first, cover->piece_length);
        LLVMValueRef address = field_address(w->ir, addresses[piece->span], (size_t)piece->offset);
        if (piece->has_holes || mask != all_lanes(w))
            store_masked(&access, values, address, mask_piece(w, cover, piece, mask));
        else
            like_original(&access, LLVMBuildStore(w->builder, values, address));
    }
}

static bool can_mask(const Widener *w, const Record *record, const Cover *cover) {
    return suits_masks(record, cover) && !cover->has_duplicates &&
           (w->target->has_mask_registers || (record->is_shared && cover->spans.count <= FEW_CLASSES));
}

static void store_cover(Widener *w, const Record *record, const Cover *cover, const Sources *sources,
                        LLVMValueRef *addresses) {
    const LLVMValueRef *registers = build_network(w, &cover->network, sources->registers.items);
    bool masks = can_mask(w, record, cover);
    if (all_are_active(w) || !masks || w->target->has_mask_registers) {
        store_pieces(w, record, cover, registers, addresses, masks ? w->mask : all_lanes(w));
        return;
    }
    IrIf branch = ir_if(w->ir, is_full(w, record), ODDS_LIKELY);
    store_pieces(w, record, cover, registers, addresses, all_lanes(w));
    ir_else(w->ir, &branch);
    redirect_idle_spans(w, cover, addresses);
    store_pieces(w, record, cover, registers, addresses, w->mask);
    ir_end_if(w->ir, &branch);
}

static void store_or_scatter(Widener *w, const Record *record, const Cover *cover, const Sources *sources) {
    LLVMValueRef *addresses = span_addresses(w, record, cover), is_fast = guard_of_pattern(w, record->root);
    if (!can_mask(w, record, cover))
        is_fast = both(w, is_fast, is_full(w, record));
    if (is_fast == ir_int(w->ir->i1, true)) {
        store_cover(w, record, cover, sources, addresses);
        return;
    }
    IrIf branch = ir_if(w->ir, is_fast, ODDS_LIKELY);
    store_cover(w, record, cover, sources, addresses);
    ir_else(w->ir, &branch);
    NodeBudget budget = begin_slow_path(w);
    if (prefers_cells(w, record->root) && has_few_cells(record) && has_few_cells(original_of(w, record) ?: record))
        store_record_cells(w, record, &sources->registers, sources->elements);
    else
        scatter_record(w, record);
    end_slow_path(w, budget);
    ir_end_if(w->ir, &branch);
}

void store_record(Widener *w, Record *record, LLVMValueRef store) {
    if (store != record->last)
        return;
    Arena arena = {0};
    vec_each(field, &record->fields)
        field->vector = vector_of(w, LLVMGetOperand(field->access, 0));
    prefetch_ahead(w, record->first);
    Sources sources = find_sources(w, record);
    Cover cover = cover_record(w, &arena, record, sources.elements, (unsigned)sources.registers.count);
    if (is_worth_building(w, record, &cover))
        store_or_scatter(w, record, &cover, &sources);
    else
        scatter_record(w, record);
    arena_free(&arena);
}

#include "transforms/vectorize/memory/cells.h"

#include "transforms/analysis/wraps.h"
#include "transforms/vectorize/memory/scattered.h"

/* Lane i has a cell `offsets[c]` bytes from its address, which is element `starts[c] + i * step` of scratch memory. */
typedef struct Layout {
    bool is_store;
    unsigned count, step;
    unsigned offsets[MAX_FIELDS], starts[MAX_FIELDS];
} Layout;

/* With so few registers nothing is fast, and all is slow to compile. */
bool prefers_cells(const Widener *w, LLVMValueRef pointer) {
    return (w->width >= OCELOT_WARP_SIZE && !has_registers_for(w->target, OCELOT_WARP_SIZE)) ||
           is_affine_unless_wrapped(w->analysis, pointer, !all_are_active(w));
}

bool has_few_cells(const Record *record) {
    return record->columns.count <= MAX_FIELDS && record->columns.count * record->cell_bytes <= MAX_GROUP_BYTES;
}

static void build_copy(const Scattered *s) {
    Widener *w = s->w;
    const Layout *layout = s->details;
    LLVMValueRef left = ir_do(w->ir, s->mask), lane = LLVMBuildZExt(w->builder, first_lane(w, left), w->ir->i64, "");
    LLVMValueRef address = address_at(s, load_index(s, lane));
    LLVMValueRef position = LLVMBuildMul(w->builder, lane, ir_i64(w->ir, layout->step), "");
    for (unsigned i = 0; i < layout->count; i++) {
        LLVMValueRef places[] = {field_address(w->ir, address, layout->offsets[i]),
                                 element_at(w, s->values, s->element, lane_after(w, position, layout->starts[i]))};
        LLVMValueRef cell = unaligned(LLVMBuildLoad2(w->builder, s->element, places[layout->is_store], ""));
        unaligned(LLVMBuildStore(w->builder, cell, places[!layout->is_store]));
    }
    end_lane_loop(w, left);
}

/* Returns the scratch memory. */
static LLVMValueRef copy_cells(Widener *w, Addresses addresses, LLVMTypeRef cell, const Layout *layout) {
    Scattered s = describe_scattered(w, addresses, cell, layout->count);
    s.details = layout;
    s.indices = spill(w, SCRATCH_INDEX, addresses.index);
    s.values = scratch(w, layout->is_store ? SCRATCH_STORED : SCRATCH_LOADED);
    const char *kind = arena_printf(w->arena, "%s.cells.%u", layout->is_store ? "store" : "load", layout->step);
    for (unsigned i = 1; i < layout->count; i++)
        kind = arena_printf(w->arena, "%s.%uat%u", kind, layout->offsets[i], layout->starts[i]);
    call_routine(&s, arena_printf(w->arena, "%s.from%u", kind, layout->starts[0]), build_copy);
    return s.values;
}

static LLVMValueRef load_part(Widener *w, LLVMValueRef memory, LLVMTypeRef type, size_t index) {
    return unaligned(
        LLVMBuildLoad2(w->builder, type, field_address(w->ir, memory, index * ir_size_of(w->ir, type)), ""));
}

LLVMValueRef load_cells(const Access *access) {
    Widener *w = access->w;
    LLVMValueRef memory =
        copy_cells(w, addresses_of(w, access->pointer), access->element, &(Layout){.count = 1, .step = 1});
    return load_part(w, memory, vector_type(w, access->element), 0);
}

void store_cells(const Access *access, LLVMValueRef values) {
    Addresses addresses = addresses_of(access->w, access->pointer);
    spill(access->w, SCRATCH_STORED, values);
    copy_cells(access->w, addresses, access->element, &(Layout){.is_store = true, .count = 1, .step = 1});
}

static Addresses first_cells(Widener *w, const Record *record) {
    return addresses_of(w, ir_pointer_of(record->fields.items[0].access));
}

static LLVMValueRef copy_columns(Widener *w, const Record *record, Addresses addresses, Layout *layout) {
    layout->is_store = record->is_store;
    layout->count = (unsigned)record->columns.count;
    for (unsigned i = 0; i < layout->count; i++)
        layout->offsets[i] = (unsigned)(record->columns.items[i].offset - record->fields.items[0].offset);
    return copy_cells(w, addresses, record->cell_type, layout);
}

LLVMValueRef *load_record_cells(Widener *w, const Record *record) {
    unsigned columns = (unsigned)record->columns.count, length = record->is_copied ? record->length : w->width;
    Layout layout = {.step = record->is_copied ? columns : 1};
    for (unsigned i = 0; i < columns; i++)
        layout.starts[i] = record->is_copied ? i : i * w->width;
    LLVMValueRef memory = copy_columns(w, record, first_cells(w, record), &layout);
    LLVMValueRef *vectors = arena_array(w->arena, LLVMValueRef, columns * w->width / length);
    for (size_t i = 0; i < columns * w->width / length; i++)
        vectors[i] = load_part(w, memory, LLVMVectorType(record->cell_type, length), i);
    return vectors;
}

void store_record_cells(Widener *w, const Record *record, const ValueVec *registers, const int *elements) {
    Addresses addresses = first_cells(w, record);
    Layout layout = {.step = (unsigned)(elements[1] - elements[0])};
    for (size_t i = 0; i < record->columns.count; i++)
        layout.starts[i] = (unsigned)elements[i * w->width];
    for (size_t i = 0; i < registers->count; i++) {
        LLVMValueRef place = field_address(w->ir, scratch(w, SCRATCH_STORED), i * record->length * record->cell_bytes);
        unaligned(LLVMBuildStore(w->builder, registers->items[i], place));
    }
    copy_columns(w, record, addresses, &layout);
}

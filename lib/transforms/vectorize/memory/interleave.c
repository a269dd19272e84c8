/* Finds interleave groups: neighbouring accesses to the fields of one struct, as `ld.v4` or an unrolled loop leaves
 * them, at addresses that have no pattern. The gang gathers or scatters whole structs, and sorts the fields out in
 * registers. */
#include "transforms/vectorize/widener.h"

enum { MAX_DISTANCE = 24 };

Place place_of(const Widener *w, LLVMValueRef access) {
    Place place = {ir_pointer_of(access), 0};
    for (int64_t offset; gep_scale(w->analysis, place.root) == 1 && ir_is_int(LLVMGetOperand(place.root, 1), &offset);)
        place = (Place){LLVMGetOperand(place.root, 0), (int64_t)((uint64_t)place.offset + (uint64_t)offset)};
    return place;
}

static bool is_next_field(const Widener *w, LLVMValueRef access, LLVMValueRef other) {
    LLVMTypeRef type = ir_accessed_type(access);
    if (ir_opcode(other) != ir_opcode(access) || ir_accessed_type(other) != type || !ir_is_ordinary(other) ||
        map_get(&w->groups, other) || map_get(&w->records, other))
        return false;
    Place here = place_of(w, access), there = place_of(w, other);
    return here.root == there.root && (uint64_t)there.offset - (uint64_t)here.offset == ir_size_of(w->ir, type);
}

/* The access to the field after this one, if nothing that matters comes between. Loads may pass loads. */
static LLVMValueRef next_field(const Widener *w, LLVMValueRef access) {
    LLVMValueRef next = LLVMGetNextInstruction(access);
    for (int distance = 0; distance < MAX_DISTANCE; distance++, next = LLVMGetNextInstruction(next)) {
        if (is_next_field(w, access, next))
            return next;
        if (!is_pure(next) && !(LLVMIsALoadInst(access) && LLVMIsALoadInst(next) && ir_is_ordinary(next)))
            break;
    }
    return NULL;
}

bool loads_part_of_word(LLVMValueRef access) {
    LLVMTypeRef type = LLVMTypeOf(access);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) < 32;
}

const InterleaveGroup *interleave_group_of(Widener *w, LLVMValueRef access) {
    InterleaveGroup *group = map_get(&w->groups, access);
    if (group)
        return group;
    group = arena_new(w->arena, InterleaveGroup);
    size_t size = ir_size_of(w->ir, ir_accessed_type(access));
    bool is_fine_alone = shape_of(w->analysis, ir_pointer_of(access)).kind == SHAPE_AFFINE;
    size_t most = is_fine_alone || !ir_is_ordinary(access) || !has_vector_form(w, access) ? 1 : MAX_GROUP_BYTES / size;
    most = loads_part_of_word(access) ? most : min_size(most, MAX_FIELDS);
    for (LLVMValueRef field = access; field && group->count < most; field = next_field(w, field))
        group->fields[group->count++] = field;
    while (group->count & (group->count - 1))
        group->count--;
    for (unsigned i = 0; i < group->count; i++)
        map_put(w->arena, &w->groups, group->fields[i], group);
    return group;
}

LLVMValueRef interleave_fields(Widener *w, LLVMValueRef *fields, unsigned count) {
    LLVMValueRef all = concatenate(w, fields, count), order[MAX_FIELDS * MAX_LANES];
    if (count == 1)
        return all;
    for (unsigned i = 0; i < count * w->width; i++)
        order[i] = ir_i32(w->ir, i % count * w->width + i / count);
    return LLVMBuildShuffleVector(w->builder, all, LLVMGetPoison(LLVMTypeOf(all)),
                                  LLVMConstVector(order, count * w->width), "");
}

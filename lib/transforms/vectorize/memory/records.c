/* Finds the accesses that make a record, and cuts it into columns. Loads happen at the first, and stores at the last.
 */
#include "transforms/vectorize/memory/records.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DISTANCE = 400, USUAL_RECORD_BYTES = 64, MAX_RECORD_BYTES = 128, MAX_OFFSET_BITS = 40 };

static bool is_near(int64_t offset) {
    return offset > -(1LL << MAX_OFFSET_BITS) && offset < 1LL << MAX_OFFSET_BITS;
}

static int64_t end_of(const Extent *extent) {
    return extent->offset + (int64_t)extent->size;
}

static int64_t extent_of(const Record *record) {
    int64_t end = INT64_MIN;
    vec_each(field, &record->fields)
        end = end_of(field) > end ? end_of(field) : end;
    return end - record->fields.items[0].offset;
}

/* The bytes that a record may have without running into another lane's, or -1 if the lanes are too far apart. */
static int64_t room_for_record(const Record *record) {
    const Pattern *pattern = record->pattern;
    for (unsigned lane = 0; lane < pattern->lanes; lane++)
        if (!is_near(distance_from_leader(pattern, lane)))
            return -1;
    int64_t room = least_gap(pattern, record->lanes);
    return room <= MAX_RECORD_BYTES ? room : USUAL_RECORD_BYTES;
}

bool fills_register(const Record *record, unsigned lane) {
    const Pattern *pattern = record->pattern;
    unsigned first = lane - lane % record->length;
    for (unsigned other = first; other < first + record->length; other++)
        if (record->lanes >> other & 1 &&
            (pattern->leaders[other] != pattern->leaders[lane] || pattern->offsets[other] != pattern->offsets[lane]))
            return false;
    return !record->is_store && !record->is_copied;
}

/* Such a load shares nothing with its neighbours, unless they would share a guard. */
static bool only_broadcasts(const Record *record) {
    bool fills = !record->pattern->speculated && record->pattern->classes <= FEW_CLASSES;
    for (unsigned lane = 0; fills && lane < record->pattern->lanes; lane += record->length)
        fills = fills_register(record, lane);
    return fills && record->cell_bytes >= sizeof(uint32_t);
}

static bool is_candidate(const Widener *w, LLVMValueRef access) {
    return ir_is_ordinary(access) && has_vector_form(w, access) && is_near(place_of(w, access).offset) &&
           !map_get(&w->records, access) && !map_get(&w->groups, access);
}

static bool add_field(Widener *w, Record *record, LLVMValueRef access, int64_t room) {
    Extent field = {place_of(w, access).offset, ir_size_of(w->ir, ir_accessed_type(access)), .access = access};
    size_t at = 0;
    vec_each(other, &record->fields) {
        bool overlaps = field.offset < end_of(other) && other->offset < end_of(&field);
        if (end_of(&field) - other->offset > room || end_of(other) - field.offset > room ||
            (overlaps && record->is_store))
            return false;
        at += other->offset <= field.offset;
    }
    vec_push(w->arena, &record->fields, field);
    Extent *fields = record->fields.items;
    memmove(&fields[at + 1], &fields[at], (record->fields.count - 1 - at) * sizeof field);
    fields[at] = field;
    record->last = access;
    map_put(w->arena, &w->records, access, record);
    return true;
}

static bool may_pass(const Widener *w, const Record *record, LLVMValueRef inst) {
    if (is_pure(inst))
        return true;
    if (!(LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) || !ir_is_ordinary(inst))
        return false;
    IrMemory own = ir_memory_of(w->ir, record->first), other = ir_memory_of(w->ir, inst);
    return (LLVMIsALoadInst(inst) && (!record->is_store || ir_is_invariant(w->ir, inst))) ||
           (own != other && own != IR_MEMORY_ANY && other != IR_MEMORY_ANY);
}

static void find_fields(Widener *w, Record *record, int64_t room) {
    LLVMValueRef next = LLVMGetNextInstruction(record->first);
    for (int distance = 0; distance < MAX_DISTANCE && extent_of(record) < room; distance++) {
        bool is_field = ir_opcode(next) == ir_opcode(record->first) && place_of(w, next).root == record->root &&
                        ir_memory_of(w->ir, next) == ir_memory_of(w->ir, record->first) && is_candidate(w, next) &&
                        add_field(w, record, next, room);
        if (!is_field && !may_pass(w, record, next))
            return;
        next = LLVMGetNextInstruction(next);
    }
}

/* Three bytes of an aligned word, such as the colours of a uchar4, are loaded with the fourth. */
static int64_t padded_extent_of(const Record *record) {
    int64_t extent = extent_of(record), word = sizeof(uint32_t);
    bool is_aligned = LLVMGetAlignment(record->fields.items[0].access) >= word;
    return !record->is_store && is_aligned && extent == word - 1 ? word : extent;
}

/* A load's columns may cover gaps and overlap, but stay within the record. A store's are exactly its fields. */
static bool cut_into_columns(Widener *w, Record *record, size_t size) {
    int64_t last = record->fields.items[0].offset + padded_extent_of(record) - (int64_t)size, covered = INT64_MIN;
    size_t bytes = 0;
    record->columns = (ExtentVec){0};
    vec_each(field, &record->fields) {
        bytes += field->size;
        for (covered = covered > field->offset ? covered : field->offset; covered < end_of(field);
             covered += (int64_t)size)
            vec_push(w->arena, &record->columns, (Extent){covered < last ? covered : last, .size = size});
    }
    record->cell_bytes = size;
    return record->is_store ? record->columns.count * size == bytes : last >= record->fields.items[0].offset;
}

/* Narrow fields travel in words where they can, since words are cheaper to permute. */
static void choose_columns(Widener *w, Record *record) {
    bool are_long = true, are_alike = true;
    LLVMTypeRef type = ir_accessed_type(record->first);
    vec_each(field, &record->fields) {
        are_long &= field->size == sizeof(uint64_t);
        are_alike &= ir_accessed_type(field->access) == type;
    }
    for (size_t size = are_long ? sizeof(uint64_t) : sizeof(uint32_t); !cut_into_columns(w, record, size);)
        size /= 2;
    record->cell_type = are_alike && ir_size_of(w->ir, type) == record->cell_bytes
                            ? LLVMGetElementType(vector_type(w, type))
                            : LLVMIntTypeInContext(w->ir->context, 8 * (unsigned)record->cell_bytes);
    unsigned length = w->target->vector_bits / 8 / (unsigned)record->cell_bytes;
    record->length = length < w->width ? length : w->width;
}

/* Whether the value goes nowhere but to stores with one root. */
static bool is_only_stored(const Widener *w, LLVMValueRef value, LLVMValueRef *root) {
    ir_each_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsABitCastInst(user) && is_only_stored(w, user, root))
            continue;
        if (!LLVMIsAStoreInst(user) || ir_pointer_of(user) == value || (*root && *root != place_of(w, user).root))
            return false;
        *root = place_of(w, user).root;
    }
    return true;
}

static bool is_copied(const Widener *w, const Record *record) {
    LLVMValueRef root = NULL;
    if (record->is_store || record->fields.count == 1 || record->fields.count != record->columns.count)
        return false;
    for (size_t i = 0; i < record->fields.count; i++) {
        const Extent *field = &record->fields.items[i];
        if (field->size != record->cell_bytes || field->offset != record->columns.items[i].offset ||
            !is_only_stored(w, field->access, &root))
            return false;
    }
    return root && pattern_of(w->analysis, root);
}

Record *record_of(Widener *w, LLVMValueRef access) {
    if (!is_candidate(w, access))
        return map_get(&w->records, access);
    Access alone = describe_access(w, access, 1);
    Record record = {.root = place_of(w, access).root,
                     .first = access,
                     .lanes = possible_lanes(w->analysis, cfg_node_of(w->analysis->cfg, access)),
                     .is_store = LLVMIsAStoreInst(access) != NULL,
                     .is_shared = ir_memory_of(w->ir, access) == IR_MEMORY_SHARED};
    if (is_whole(&alone) || !record.lanes || !(record.pattern = pattern_of(w->analysis, record.root)))
        return NULL;
    int64_t room = room_for_record(&record);
    if (room < (int64_t)alone.size)
        return NULL;
    Record *kept = arena_new(w->arena, Record);
    *kept = record;
    add_field(w, kept, access, room);
    choose_columns(w, kept);
    if (only_broadcasts(kept))
        return kept;
    find_fields(w, kept, room);
    choose_columns(w, kept);
    kept->is_copied = is_copied(w, kept);
    return kept;
}

static LLVMTypeRef integers(const Widener *w, size_t size) {
    return vector_type(w, LLVMIntTypeInContext(w->ir->context, 8 * (unsigned)size));
}

static LLVMValueRef bytes_from(Widener *w, const Extent *extent, const Extent *source) {
    LLVMTypeRef wider = integers(w, extent->size > source->size ? extent->size : source->size);
    LLVMValueRef bits = LLVMBuildBitCast(w->builder, source->vector, integers(w, source->size), "");
    bits = LLVMBuildZExtOrBitCast(w->builder, bits, wider, "");
    int64_t shift = 8 * (source->offset - extent->offset);
    if (shift)
        bits =
            LLVMBuildBinOp(w->builder, shift > 0 ? LLVMShl : LLVMLShr, bits, ir_int(wider, (uint64_t)llabs(shift)), "");
    return LLVMBuildTruncOrBitCast(w->builder, bits, integers(w, extent->size), "");
}

void regroup_bytes(Widener *w, ExtentVec *to, const ExtentVec *from) {
    vec_each(extent, to) {
        extent->vector = NULL;
        vec_each(source, from) {
            if (source->offset >= end_of(extent) || extent->offset >= end_of(source))
                continue;
            LLVMValueRef bits = bytes_from(w, extent, source);
            if (source->offset <= extent->offset && end_of(source) >= end_of(extent)) {
                extent->vector = bits;
                break;
            }
            extent->vector = extent->vector ? LLVMBuildOr(w->builder, extent->vector, bits, "") : bits;
        }
    }
}

unsigned count_neighbours(const Record *record, size_t first) {
    const Extent *fields = &record->fields.items[first];
    unsigned count = 1;
    while (first + count < record->fields.count && count < MAX_FIELDS &&
           (count + 1) * fields->size <= MAX_GROUP_BYTES && fields[count].offset == end_of(&fields[count - 1]) &&
           ir_accessed_type(fields[count].access) == ir_accessed_type(fields->access))
        count++;
    return count - (count == 3);
}

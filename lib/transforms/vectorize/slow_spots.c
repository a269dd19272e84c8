/* Finds what widened code does one lane at a time. It reads the finished code, so no part of the vectorizer has to
 * report anything: what is reached only by a branch with ODDS_UNLIKELY is left out, and all else counts. */
#include "transforms/vectorize/slow_spots.h"

#include "common/support/map.h"
#include "ir/flow.h"
#include "ir/markers.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED = 8 };

typedef enum Kind { GATHERS, SCATTERS, DIVISIONS, ATOMICS, CALLS, REGIONS, KINDS } Kind;

typedef struct Spot {
    const char *file;
    unsigned line;
    double count;
} Spot;

typedef struct Survey {
    Arena *arena;
    unsigned lanes;
    Vec(Spot) spots[KINDS];
} Survey;

/* A function of one line counts for the line that calls it. That of printf() or malloc() is only a declaration. */
static LLVMMetadataRef location_of(LLVMValueRef inst) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(inst);
    if (!location || !LLVMDILocationGetInlinedAt(location))
        return location;
    LLVMMetadataRef scope = LLVMDILocationGetScope(location);
    bool is_one_line = LLVMGetMetadataKind(scope) == LLVMDISubprogramMetadataKind &&
                       LLVMDISubprogramGetLine(scope) == LLVMDILocationGetLine(location);
    return is_one_line ? LLVMDILocationGetInlinedAt(location) : location;
}

static void note(Survey *survey, Kind kind, LLVMValueRef inst, double count) {
    LLVMMetadataRef location = location_of(inst);
    unsigned length, line = location ? LLVMDILocationGetLine(location) : 0;
    if (!line)
        return;
    const char *file = LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)), &length);
    vec_each(spot, &survey->spots[kind]) {
        if (spot->line == line && strlen(spot->file) == length && memcmp(spot->file, file, length) == 0) {
            spot->count += count;
            return;
        }
    }
    vec_push(survey->arena, &survey->spots[kind], (Spot){arena_copy(survey->arena, file, length), line, count});
}

static LLVMValueRef object_of(LLVMValueRef pointer) {
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

static bool is_vector(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

/* It fetches a lane's index from scratch memory, or a lane's element at a fixed distance from the first lane's. */
static bool loads_for_one_lane(LLVMValueRef load) {
    LLVMValueRef pointer = ir_pointer_of(load);
    if (LLVMGetVolatile(load))
        return !is_vector(load) && LLVMIsAAllocaInst(object_of(pointer));
    LLVMValueRef user = LLVMGetFirstUse(load) ? LLVMGetUser(LLVMGetFirstUse(load)) : NULL;
    return LLVMIsAInsertElementInst(user) && !LLVMIsNull(LLVMGetOperand(user, 2)) &&
           LLVMIsAGetElementPtrInst(pointer) && LLVMIsAConstant(LLVMGetOperand(pointer, 1));
}

/* `left & (left - 1)`, as end_lane_loop() builds it. */
static bool drops_lane(LLVMValueRef inst) {
    LLVMValueRef left = LLVMGetOperand(inst, 0), less = LLVMGetOperand(inst, 1);
    return LLVMIsAPHINode(left) && !is_vector(left) && ir_opcode(less) == LLVMSub && LLVMGetOperand(less, 0) == left &&
           LLVMGetOperand(less, 1) == ir_int(LLVMTypeOf(left), 1);
}

/* Of LLVM's or of the vectorizer's, with this word in its name. */
static bool calls_routine(LLVMValueRef call, const char *word) {
    return (ir_calls_prefix(call, "llvm.") || ir_calls_prefix(call, "ocelot.")) &&
           strstr(ir_name(ir_callee(call)), word);
}

static bool serves_surface_edge(LLVMValueRef inst) {
    return ir_callee(inst) && strcmp(ir_name(ir_callee(inst)), marker_info[MARKER_SURFACE].service) == 0;
}

static void note_lane_loop(Survey *survey, LLVMValueRef left) {
    ir_each_inst(inst, LLVMGetInstructionParent(left)) {
        if (ir_calls_prefix(inst, "llvm.prefetch") || serves_surface_edge(inst))
            return;
        bool is_atomic = LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst);
        if (is_atomic || (LLVMIsACallInst(inst) && !calls_routine(inst, ""))) {
            note(survey, is_atomic ? ATOMICS : CALLS, inst, 1);
            return;
        }
    }
    note(survey, REGIONS, left, 1);
}

static void survey_inst(Survey *survey, LLVMValueRef inst) {
    switch (ir_opcode(inst)) {
    case LLVMCall:
        if (calls_routine(inst, "gather"))
            note(survey, GATHERS, inst, 1);
        else if (calls_routine(inst, "scatter"))
            note(survey, SCATTERS, inst, 1);
        else if (calls_routine(inst, "divide.lanes"))
            note(survey, DIVISIONS, inst, 1);
        break;
    case LLVMLoad:
        if (loads_for_one_lane(inst))
            note(survey, GATHERS, inst, 1.0 / survey->lanes);
        break;
    case LLVMStore:
        if (LLVMIsAExtractElementInst(LLVMGetOperand(inst, 0)))
            note(survey, SCATTERS, inst, 1.0 / survey->lanes);
        break;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        if (is_vector(inst) && !LLVMIsAConstant(LLVMGetOperand(inst, 1)))
            note(survey, DIVISIONS, inst, 1);
        break;
    case LLVMAnd:
        if (drops_lane(inst))
            note_lane_loop(survey, LLVMGetOperand(inst, 0));
        break;
    default: break;
    }
}

static bool is_unlikely(LLVMValueRef jump, unsigned side) {
    LLVMContextRef context = LLVMGetValueContext(jump);
    LLVMValueRef odds = LLVMGetMetadata(jump, LLVMGetMDKindIDInContext(context, "prof", strlen("prof"))), parts[3];
    if (!odds || LLVMGetMDNodeNumOperands(odds) != COUNT_OF(parts))
        return false;
    LLVMGetMDNodeOperands(odds, parts);
    return LLVMConstIntGetZExtValue(parts[1 + side]) < LLVMConstIntGetZExtValue(parts[2 - side]);
}

static void survey_function(Survey *survey, LLVMValueRef function) {
    Map seen = {0};
    BlockVec work = {0};
    vec_push(survey->arena, &work, LLVMGetEntryBasicBlock(function));
    while (work.count) {
        LLVMBasicBlockRef block = vec_pop(&work);
        if (map_get(&seen, block))
            continue;
        map_put(survey->arena, &seen, block, block);
        ir_each_inst(inst, block)
            survey_inst(survey, inst);
        LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
        for (unsigned side = 0; side < LLVMGetNumSuccessors(jump); side++)
            if (!is_unlikely(jump, side))
                vec_push(survey->arena, &work, LLVMGetSuccessor(jump, side));
    }
}

static int by_place(const void *first, const void *second) {
    const Spot *a = first, *b = second;
    return strcmp(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

static const char *describe_kind(Arena *arena, Survey *survey, Kind kind) {
    static const char *const names[KINDS] = {"gathers",
                                             "scatters",
                                             "divisions, lane by lane",
                                             "atomics, lane by lane",
                                             "calls, lane by lane",
                                             "regions, lane by lane"};
    if (!survey->spots[kind].count)
        return "";
    qsort(survey->spots[kind].items, survey->spots[kind].count, sizeof(Spot), by_place);
    const char *places = "", *file = "";
    long total = 0, lines = 0;
    vec_each(spot, &survey->spots[kind]) {
        long count = lround(spot->count);
        total += count;
        if (!count || ++lines > MAX_LISTED)
            continue;
        const char *prefix = strcmp(file, spot->file) ? arena_printf(survey->arena, "%s:", spot->file) : "";
        places = arena_printf(survey->arena, "%s%s%s%u", places, *places ? ", " : "", prefix, spot->line);
        file = spot->file;
    }
    const char *more = lines > MAX_LISTED ? arena_printf(survey->arena, " and %ld more lines", lines - MAX_LISTED) : "";
    return total ? arena_printf(arena, "\n    %s: %ld at %s%s", names[kind], total, places, more) : "";
}

const char *describe_slow_spots(Arena *arena, LLVMValueRef gang_function, unsigned lanes) {
    Arena scratch = {0};
    Survey survey = {&scratch, .lanes = lanes};
    const char *name = ir_name(gang_function), *text = "";
    for (LLVMValueRef function = gang_function; function; function = LLVMGetNextFunction(function))
        if (strncmp(ir_name(function), name, strlen(name)) == 0)
            survey_function(&survey, function);
    for (Kind kind = 0; kind < KINDS; kind++)
        text = arena_printf(arena, "%s%s", text, describe_kind(arena, &survey, kind));
    arena_free(&scratch);
    return text;
}

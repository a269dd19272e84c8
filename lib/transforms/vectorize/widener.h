/* The state that the parts of widen() share.
 *
 * - A mask is an i32, or for 64 lanes an i64, with a bit for each lane. A lane's number is an i32.
 * - Code runs only while its mask is not zero.
 * - What an inactive lane holds is arbitrary, even poison; it must reach no branch, address or divisor.
 * - A vector of pointers is a vector of i64. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_WIDENER_H
#define OCELOT_TRANSFORMS_VECTORIZE_WIDENER_H

#include "ir/flow.h"
#include "ir/promote.h"
#include "transforms/serialize/context.h"
#include "transforms/vectorize/budget.h"
#include "transforms/vectorize/widen.h"

enum { MAX_FIELDS = 4 };

/* A scalar value, widened. */
typedef struct Wide {
    LLVMValueRef bases[MAX_ROWS]; /* If it is affine. */
    LLVMValueRef guard;           /* If that is speculated: whether it is right. */
    LLVMValueRef errors;          /* For a speculated phi: how far each lane is from the speculation. */
    LLVMValueRef vector;          /* If it is varying, or checked lane by lane. */
    LLVMValueRef second;          /* If it is a pair: the vector of its second halves. */
    LLVMValueRef mask;            /* If it is a varying i1. */
    LLVMValueRef built;           /* A vector made on demand, good only within `built_scope`. */
    struct Leaders *leaders;      /* If it has a pattern. */
    unsigned built_scope;
    bool has_scalar_mask; /* The mask was not packed from a vector. */
} Wide;

typedef struct Widener {
    Arena *arena;
    Ir *ir;
    LLVMBuilderRef builder;
    const Analysis *analysis;
    const TargetInfo *target;
    OcelotTier tier;
    unsigned width, row_lanes, rows;
    GangCode code;
    Map values, records, groups, prefetched;
    ValueVec scratch;
    struct Workspace *workspace; /* Of matrix instructions. */
    Vec(struct SlowPath) slow_paths;
    const NodeBudget *budgets;      /* By order. */
    bool favours_speed, may_expand; /* From that of the node at hand. */
    Choices choices;
    unsigned unrolled;
    size_t record_costs[2];           /* Outside loops, and in them. */
    struct Callees *callees;          /* Those that have a widened form, or will get one. */
    LLVMValueRef result, stack_limit; /* In such a form: a variable, and the address below which recursion is scalar. */
    LLVMTypeRef mask_type;
    LLVMValueRef mask;
    /* A scope is straight code. A side scope branches off the main one, and may use what that has built. */
    unsigned scope, main_scope, scope_count;
} Widener;

static inline LLVMValueRef gang_param(const Widener *w, GangParam param) {
    return LLVMGetParam(w->code.function, param);
}

/* masks.c */
LLVMValueRef constant_mask(const Widener *w, uint64_t lanes);
LLVMValueRef low_lanes(const Widener *w, unsigned count);
LLVMValueRef all_lanes(const Widener *w);
bool all_are_active(const Widener *w);
/* Bitwise, for masks and for i1; a constant operand folds away. */
LLVMValueRef both(Widener *w, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef is_any(Widener *w, LLVMValueRef mask);
LLVMValueRef is_all(Widener *w, LLVMValueRef mask);
LLVMValueRef row_mask(Widener *w, unsigned row);
/* The inverse of row_mask(). */
LLVMValueRef move_to_row(Widener *w, LLVMValueRef mask, unsigned row);
LLVMValueRef mask_of_lane(Widener *w, LLVMValueRef lane);
LLVMValueRef count_lanes(Widener *w, LLVMValueRef mask);
LLVMValueRef first_lane(Widener *w, LLVMValueRef mask);
LLVMValueRef last_lane(Widener *w, LLVMValueRef mask);
/* As helper functions take it. */
LLVMValueRef long_mask(Widener *w, LLVMValueRef mask);
LLVMValueRef mask_to_vector(Widener *w, LLVMValueRef mask, unsigned lanes);
LLVMValueRef vector_to_mask(Widener *w, LLVMValueRef vector);
/* `active` in the lanes of the mask, `others` in the rest. */
LLVMValueRef blend(Widener *w, LLVMValueRef mask, LLVMValueRef active, LLVMValueRef others);

/* vectors.c */
LLVMTypeRef vector_type(const Widener *w, LLVMTypeRef scalar);
LLVMValueRef splat(Widener *w, LLVMValueRef scalar, unsigned lanes);
/* Constant: 0, stride, 2 * stride, and so on. */
LLVMValueRef steps(LLVMTypeRef type, int64_t stride, unsigned lanes);
LLVMValueRef progression(LLVMTypeRef type, uint64_t first, uint64_t stride, unsigned lanes);
/* Overwrites the parts, whose number is a power of two. */
LLVMValueRef concatenate(Widener *w, LLVMValueRef *parts, unsigned count);
LLVMValueRef take_lanes(Widener *w, LLVMValueRef vector, size_t first, unsigned length);
LLVMValueRef take_row(Widener *w, LLVMValueRef vector, unsigned row);
/* Stack memory for a vector of any type, aligned to 64. It does not outlast the widening of one instruction. */
LLVMValueRef scratch(Widener *w, unsigned index);
enum { SCRATCH_LOADED, SCRATCH_STORED, SCRATCH_INDEX };
/* Stores the vector to that scratch memory, and returns it. */
LLVMValueRef spill(Widener *w, unsigned index, LLVMValueRef vector);

/* values.c: the forms of an operand, which is a value of the scalar kernel. */
Wide *wide_of(Widener *w, LLVMValueRef value);
LLVMValueRef base_of(Widener *w, LLVMValueRef value, unsigned row);
LLVMValueRef guard_of(Widener *w, LLVMValueRef value);
LLVMValueRef vector_of(Widener *w, LLVMValueRef value);
LLVMValueRef errors_of(Widener *w, LLVMValueRef value);
LLVMValueRef mask_of(Widener *w, LLVMValueRef condition);
LLVMValueRef value_in_lane(Widener *w, LLVMValueRef value, LLVMValueRef lane);
void set_uniform(Widener *w, LLVMValueRef inst, LLVMValueRef scalar);
/* Also derives the bases of a value that is checked lane by lane. */
void set_vector(Widener *w, LLVMValueRef inst, LLVMValueRef vector);
void start_main_scope(Widener *w);
void start_side_scope(Widener *w);
void end_side_scope(Widener *w);

/* arithmetic.c */
void widen_arithmetic(Widener *w, LLVMValueRef inst);
LLVMValueRef build_vector_operation(Widener *w, LLVMValueRef inst);
LLVMValueRef at_last_lane(Widener *w, LLVMValueRef base, int64_t stride);
/* A copy of the instruction on the bases of one row. */
LLVMValueRef copy_for_row(Widener *w, LLVMValueRef inst, unsigned row);
/* Inserts a copy that promises nothing about overflow, at the current source line. */
LLVMValueRef plain_copy(Widener *w, LLVMValueRef inst);

/* conditions.c. Gives a varying i1, whose vector is built, a cheaper mask if there is one. */
void find_scalar_mask(Widener *w, LLVMValueRef condition);
/* The test with its operands swapped. */
LLVMIntPredicate mirror(LLVMIntPredicate test);

/* guards.c. Whether scalar code can tell cheaply that all lanes agree on the condition. */
bool has_quick_test(Widener *w, LLVMValueRef condition);
/* True only if the condition has this value in every active lane. */
LLVMValueRef is_surely(Widener *w, LLVMValueRef condition, bool value);

/* Where gangs go that fail such tests, and the block that made the tests. */
typedef struct SlowPath {
    LLVMBasicBlockRef from, block;
} SlowPath;
/* Once all is widened, moves to each slow path what only it needs. */
void move_masks_to_slow_paths(Widener *w);

/* prefetch.c */
void prefetch(Ir *ir, LLVMValueRef address);
void prefetch_ahead(Widener *w, LLVMValueRef access);
/* For a scalar thread that walks along an array, with a mispredicted branch every few steps. */
void prefetch_walk(Widener *w, LLVMValueRef load);

/* addresses.c. Lane i's address is base + sext(index[i]) * scale; or, with no base, index[i] itself. */
typedef struct Addresses {
    LLVMValueRef base, index;
    int64_t scale;
} Addresses;
Addresses addresses_of(Widener *w, LLVMValueRef pointer);

/* interleave.c */
typedef struct Place {
    LLVMValueRef root;
    int64_t offset;
} Place;
Place place_of(const Widener *w, LLVMValueRef access);

typedef struct InterleaveGroup {
    LLVMValueRef fields[MAX_GROUP_BYTES]; /* Loads or stores, in rising order of address. */
    unsigned count;                       /* A power of two. More than MAX_FIELDS only if they are parts of words. */
} InterleaveGroup;
/* Whether it loads an integer that is shorter than a word. Several such are gathered as words. */
bool loads_part_of_word(LLVMValueRef access);
const InterleaveGroup *interleave_group_of(Widener *w, LLVMValueRef access);
/* Makes a vector of whole groups from a vector for each field. */
LLVMValueRef interleave_fields(Widener *w, LLVMValueRef *fields, unsigned count);

/* gather.c. Reads `count` neighbouring elements for each active lane. */
typedef struct Fields {
    LLVMValueRef of[MAX_FIELDS];
} Fields;
Fields gather_fields(Widener *w, Addresses addresses, LLVMTypeRef element, unsigned count, bool in_line);

/* access.c, loads.c and stores.c */
bool has_vector_form(const Widener *w, LLVMValueRef access);
void widen_local(Widener *w, LLVMValueRef variable);
void widen_load(Widener *w, LLVMValueRef load);
void widen_store(Widener *w, LLVMValueRef store);

/* copies.c. For cp.async. */
bool is_piece_copy(LLVMValueRef call);
void widen_piece_copy(Widener *w, LLVMValueRef call);

/* routines.c. A routine returns nothing. If there is none of this name yet, begins it and returns true. */
typedef struct Routine {
    LLVMValueRef function;
    LLVMBasicBlockRef caller;
    LLVMMetadataRef line;
} Routine;
bool begin_routine(Widener *w, Routine *routine, const char *name, LLVMTypeRef *parameters, unsigned count);
/* Goes on in the caller, and returns the function. */
LLVMValueRef end_routine(Widener *w, const Routine *routine);

/* matrix/calls.c. For a put, a get, or the call between them. Returns false if the warp function must run. */
bool widen_matrix_marker(Widener *w, LLVMValueRef marker);

/* lanes.c */
void run_lane_by_lane(Widener *w, LLVMValueRef inst);

/* Closes a loop from ir_do(), whose variable holds the lanes that are left. */
void end_lane_loop(Widener *w, LLVMValueRef left);

/* textures.c */
void widen_texture(Widener *w, LLVMValueRef call);

/* atomics.c */
void widen_atomic(Widener *w, LLVMValueRef atomic);

/* scalarize.c. A region is the nodes from `first` up to `end`, entered only at the first. */
typedef struct LaneExit {
    struct Layout *layout;
    /* Sends one lane along an edge. `scalars` maps the phis' incoming values to that lane's. */
    void (*leave)(struct Layout *layout, const Node *from, const Node *to, LLVMValueRef lane, const Map *scalars);
} LaneExit;
/* A lane that `is_alone` has no others to keep in step with. */
bool can_scalarize(const Widener *w, unsigned first, unsigned end, bool is_alone);
void scalarize_region(Widener *w, unsigned first, unsigned end, bool is_alone, const LaneExit *exit);

/* warp.c */
void widen_marker(Widener *w, LLVMValueRef call);
/* What all lanes hold in a special register, as a vector. */
LLVMValueRef special_vector(Widener *w, unsigned special);
/* For one whose operands are uniform. */
void widen_shared_arrival(Widener *w, LLVMValueRef call);

/* collectives.c */
void widen_shuffle(Widener *w, LLVMValueRef call);
void widen_ballot(Widener *w, LLVMValueRef call);
void widen_match(Widener *w, LLVMValueRef call);
void widen_reduce(Widener *w, LLVMValueRef call);
LLVMValueRef reduce_lanes(Widener *w, Reduction reduction, LLVMValueRef vector, LLVMValueRef mask);

/* calls.c */
void widen_device_call(Widener *w, LLVMValueRef call);
/* For the active lanes, which return it. */
void give_result(Widener *w, LLVMValueRef value);
/* Builds the widened functions that a finished one calls. */
void widen_callees(const Widener *w);

/* departures.c. `waiting` are the lanes that wait elsewhere for the active ones. The first returns an OcelotAdvice. */
LLVMValueRef poll_in_loop(Widener *w, LLVMValueRef yield, LLVMValueRef waiting);
void sit_out_if_advised(Widener *w, LLVMValueRef yield, LLVMValueRef advice);
/* Whether a barrier or a collective needs lanes that are not there. */
LLVMValueRef lacks_lanes(Widener *w, LLVMValueRef marker, LLVMValueRef waiting);
void depart(Widener *w, const struct Departure *departure);

/* phis.c. A phi is a set of variables that its edges write and its block reads. */
typedef struct PhiVariables PhiVariables;
PhiVariables *declare_phis(Widener *w, const Node *node);
void write_phis(Widener *w, const PhiVariables *phis, const Node *from, LLVMValueRef mask);
void write_phis_of_lane(Widener *w, const PhiVariables *phis, const Node *from, LLVMValueRef lane, const Map *scalars);
void read_phis(Widener *w, const PhiVariables *phis);
/* Tells LLVM that the variables hold nothing that will be needed. */
void forget_phis(Widener *w, const PhiVariables *phis);

/* choices.c. Each is about the region from the node up to `end`. */
bool should_scalarize(const Widener *w, const Node *node);
bool has_one_lane(const Widener *w, const Node *node);
bool deserves_unmasked_copy(const Widener *w, const Node *node);
/* A value of the node, if only lanes that agree on it should go on together. */
LLVMValueRef grouping_key(const Widener *w, const Node *node, unsigned end);

/* flow.c */
void widen_flow(Widener *w);

/* widen.c */
/* Begins a gang function for the one that has been analyzed. The caller sets the mask and the arguments. */
Widener begin_widening(Arena *arena, const Analysis *analysis, const TargetInfo *target, bool favours_speed,
                       const char *suffix);
void end_widening(Widener *w);
/* Whether one more instruction may be written out for each lane; to unroll it, all must be active. */
bool may_expand(Widener *w);
bool may_unroll(Widener *w);
/* Hints about one thread's values and memory do not carry over to a gang. */
bool is_hint(LLVMValueRef call);
void widen_inst(Widener *w, LLVMValueRef inst);

#endif

/* Matrix instructions in a gang, which is one warp.
 *
 * A kernel may hold hundreds of them, and far more fragments than there are registers. So the work is done by routines,
 * one of each kind in a module, which find each 32-bit register of the warp in memory. homes.h says where. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MATRIX_TILES_H
#define OCELOT_TRANSFORMS_VECTORIZE_MATRIX_TILES_H

#include "ir/lanewise.h"
#include "ir/matrix.h"
#include "transforms/vectorize/matrix/homes.h"
#include "transforms/vectorize/widener.h"

/* One instruction of the scalar kernel: its puts, its call of the warp function, and its gets. */
typedef struct MatrixCall {
    MatrixOperation op;
    LLVMValueRef apply;
    LLVMValueRef operands[OCELOT_WARP_SLOTS], results[OCELOT_WARP_SLOTS]; /* By slot. An operand may be a float. */
} MatrixCall;

/* The values of the scalar kernel that a routine reads from each of its slots, and those that it leaves there. */
typedef struct Slots {
    LLVMValueRef operands[MAX_ROUTINE_SLOTS], results[MAX_ROUTINE_SLOTS];
    unsigned count;
} Slots;

/* An operand of a product, unpacked in memory: all of A, or one tile's worth of B's columns. */
typedef struct Panel {
    LLVMValueRef routine;
    Slots slots;
    LLVMValueRef memory;
} Panel;

/* Stack memory. The panels last for one main scope. */
typedef struct Workspace {
    LLVMValueRef slots, panel_memory;
    size_t used;
    unsigned scope;
    Vec(Panel) panels;
} Workspace;

/* calls.c */
MatrixCall read_matrix_call(LLVMValueRef apply);
Workspace *workspace_of(Widener *w);
LLVMValueRef words_of(Widener *w, LLVMValueRef operand);
/* begin_routine() for one of an instruction's routines. The signature is of the parameters from FIRST_OWN_PARAM on. */
bool begin_matrix_routine(Widener *w, Routine *routine, const MatrixCall *call, const char *role,
                          const char *signature);
void call_matrix_routine(Widener *w, LLVMValueRef routine, const Slots *slots, const LLVMValueRef *own_args);
/* Within such a routine. */
LLVMValueRef own_param(Widener *w, unsigned index);
LLVMValueRef slot_at(Widener *w, LLVMValueRef index);
LLVMValueRef load_slot(Widener *w, unsigned slot);
void store_slot(Widener *w, unsigned slot, LLVMValueRef vector);

/* shuffles.c */
LLVMValueRef load_aligned(Widener *w, LLVMTypeRef type, LLVMValueRef address);
void store_aligned(Widener *w, LLVMValueRef value, LLVMValueRef address);
/* Element i of the result is element order[i] of the vector. */
LLVMValueRef reorder(Widener *w, LLVMValueRef vector, const unsigned *order, unsigned count);
LLVMValueRef take_run(Widener *w, LLVMValueRef vector, unsigned first, unsigned count);
/* Sees the vector as rows of so many elements, and swaps its rows and columns. */
LLVMValueRef transpose_vector(Widener *w, LLVMValueRef vector, unsigned row_length);
/* Between the slots of a tile, from `first` on, and a vector of words that has the tile's elements line by line. */
LLVMValueRef load_tile(Widener *w, unsigned first, unsigned count);
void store_tile(Widener *w, unsigned first, LLVMValueRef tile);

/* moves.c */
void widen_matrix_move(Widener *w, const MatrixCall *call);

/* products.c */
bool can_widen_product(const Widener *w, const MatrixOperation *op);
void widen_product(Widener *w, const MatrixCall *call);

/* words.c. A panel is made of words, which hold as many elements as the processor multiplies in one step. */
typedef enum WordKind { WORD_FLOAT, WORD_DOUBLE, WORD_BF16_PAIR, WORD_SHORT_PAIR, WORD_BYTES } WordKind;

typedef struct Words {
    WordKind kind;
    LLVMTypeRef type, sum_type;
    unsigned parts; /* How many a lane gets from one tile. */
    /* Bytes multiply only if one side is signed and the other is not. If A's are made so by flipping their top bits,
     * the sums start from offsets that make up for it. */
    bool flips_a, has_signed_b;
} Words;

/* What every processor of the target can use. No other words take more room. */
Words plain_words(const Widener *w, const MatrixOperation *op);
/* Builds the same thing for each kind that some processor uses, behind a test of which one this is. */
void for_each_kind_of_words(Widener *w, const MatrixOperation *op, void (*build)(Words words, void *data), void *data);
/* One word for each lane, from a tile's packed elements. */
LLVMValueRef make_words(Widener *w, Words words, const Fragment *factor, LLVMValueRef tile, unsigned part);
LLVMValueRef add_products(Widener *w, Words words, LLVMValueRef sums, LLVMValueRef a, LLVMValueRef b);

/* unpack.c. A panel has 32 words for each part of each tile, with A's tiles across its lines innermost. After B's come
 * the offsets of its columns, if there are any. */
unsigned slots_in_panel(const Fragment *factor);
size_t panel_bytes(const Widener *w, const MatrixOperation *op, const Fragment *factor);
/* Its own parameter is the memory of the panel. */
LLVMValueRef unpacking_routine(Widener *w, const MatrixCall *call, const Fragment *factor);

/* multiply.c. Its own parameters are the panel of A, and so many panels of B. For each of those, it has the slots of a
 * strip of C's tiles, and turns them into D's. */
enum { MAX_PANELS = 2, SHARE_OF_SUMS = 2 };
LLVMValueRef multiplying_routine(Widener *w, const MatrixCall *call, unsigned panels);

/* sums.c. What each tile of a strip takes, which is the more of C's and D's slots. */
unsigned slots_for_sums(const MatrixOperation *op);
/* Unless C and D have 32 bits, the sums pass through memory that has a vector for each of a lane's two elements in each
 * tile. Those of f64 start from C, and the others from 0. */
void start_sums(Widener *w, const MatrixOperation *op, LLVMValueRef memory, unsigned tile);
void finish_sums(Widener *w, const MatrixOperation *op, LLVMValueRef memory, unsigned tile);

#endif

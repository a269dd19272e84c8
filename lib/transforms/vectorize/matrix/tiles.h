/* Matrix instructions in a gang, which is one warp.
 *
 * A kernel may hold hundreds of them, so the work is done in routines, one of each kind in a module, and the kernel
 * keeps little more than calls. Such a kernel has far more sums than registers, so a call costs it no extra spills. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MATRIX_TILES_H
#define OCELOT_TRANSFORMS_VECTORIZE_MATRIX_TILES_H

#include "ir/lanewise.h"
#include "ir/matrix.h"
#include "transforms/vectorize/widener.h"

enum { SLOT_BYTES = OCELOT_WARP_SIZE * sizeof(uint32_t), MAX_FRAGMENT_SLOTS = 16 };

/* One instruction of the scalar kernel: its puts, its call of the warp function, and its gets. */
typedef struct MatrixCall {
    MatrixOperation op;
    LLVMValueRef apply;
    LLVMValueRef operands[OCELOT_WARP_SLOTS], results[OCELOT_WARP_SLOTS]; /* By slot. An operand may be a float. */
} MatrixCall;

/* An operand of a product, unpacked in memory: all of A, or one tile's worth of B's columns. */
typedef struct Panel {
    LLVMValueRef routine, registers[MAX_FRAGMENT_SLOTS];
    LLVMValueRef memory;
} Panel;

/* Stack memory that lasts for one main scope, and what it holds. */
typedef struct Workspace {
    LLVMValueRef memory;
    size_t used;
    unsigned scope;
    Vec(Panel) panels;
} Workspace;

/* calls.c */
MatrixCall read_matrix_call(LLVMValueRef apply);
/* The name of one of the instruction's routines. */
const char *routine_name(Widener *w, const MatrixCall *call, const char *role, int64_t number);
LLVMValueRef words_of(Widener *w, LLVMValueRef operand);
LLVMValueRef slot_in(Widener *w, LLVMValueRef memory, unsigned slot);
LLVMValueRef load_aligned(Widener *w, LLVMTypeRef type, LLVMValueRef address);
void store_aligned(Widener *w, LLVMValueRef value, LLVMValueRef address);
/* Memory for MAX_FRAGMENT_SLOTS, which does not outlast the widening of one instruction. */
LLVMValueRef exchange_memory(Widener *w);
/* Makes sure that so many bytes can be taken. It may forget all panels. */
void reserve_workspace(Widener *w, size_t bytes);
LLVMValueRef take_workspace(Widener *w, size_t bytes);
/* Element i of the result is element order[i] of the vector. */
LLVMValueRef reorder(Widener *w, LLVMValueRef vector, const unsigned *order, unsigned count);
LLVMValueRef take_run(Widener *w, LLVMValueRef vector, unsigned first, unsigned count);
/* Sees the vector as rows of so many elements, and swaps its rows and columns. */
LLVMValueRef transpose_vector(Widener *w, LLVMValueRef vector, unsigned row_length);
/* Between a vector for each of a tile's slots, and one vector that has the tile's elements line by line. */
LLVMValueRef join_slots(Widener *w, LLVMValueRef *slots, unsigned count);
LLVMValueRef take_slot(Widener *w, LLVMValueRef tile, unsigned slot);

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
/* The routine takes the memory of the panel, and then a vector for each of the slots that it is made of. */
LLVMValueRef unpacking_routine(Widener *w, const MatrixCall *call, const Fragment *factor);

/* multiply.c. The routine takes the memory of the sums, the panel of A, and so many panels of B. For each of those, the
 * sums are tiles as C has them, but with one vector for each of a lane's two elements. Those of f64 start from what
 * the memory holds, and the others from 0. */
enum { MAX_PANELS = 2, SHARE_OF_SUMS = 2 };
LLVMValueRef multiplying_routine(Widener *w, const MatrixCall *call, unsigned panels);

#endif

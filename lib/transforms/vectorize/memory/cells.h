/* The shortest code that does an access: a routine copies each active lane's cells between their places and scratch
 * memory. It is for slow paths, which would otherwise take a good part of the compile time. */
#ifndef OCELOT_TRANSFORMS_VECTORIZE_MEMORY_CELLS_H
#define OCELOT_TRANSFORMS_VECTORIZE_MEMORY_CELLS_H

#include "transforms/vectorize/memory/records.h"

/* Whether an access through this pointer has a slow path whose speed hardly matters. */
bool prefers_cells(const Widener *w, LLVMValueRef pointer);
/* Whether the record's cells fit in scratch memory. */
bool has_few_cells(const Record *record);

/* For an access to one field. */
LLVMValueRef load_cells(const Access *access);
void store_cells(const Access *access, LLVMValueRef values);

/* Returns the columns, or the packed registers of a record that is copied. */
LLVMValueRef *load_record_cells(Widener *w, const Record *record);
/* `elements[column * width + lane]` is where that cell is in the registers. */
void store_record_cells(Widener *w, const Record *record, const ValueVec *registers, const int *elements);

#endif

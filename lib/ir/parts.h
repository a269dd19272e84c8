/* Cuts a program into parts that can be compiled apart, on any thread, and then linked. */
#ifndef OCELOT_IR_PARTS_H
#define OCELOT_IR_PARTS_H

#include "ir/program.h"

/* A part is bitcode that depends on nothing but what is in it, so equal kernels of different programs give equal parts.
 *
 * Returns an item for each kernel of the catalog, and then the *rest*. A kernel's part has the kernel and copies of its
 * callees. The rest has the variables, and the kernels that deal in addresses of functions, which must not be copied;
 * their items are empty, like those of unsupported kernels. Consumes the program's IR. */
BytesVec split_program(Arena *arena, Program *program);

/* The catalog is the whole one for the rest, and has only the kernel for a kernel's part. The variables' symbols get
 * the prefix. */
Program load_part(Arena *arena, Bytes part, const Catalog *catalog, const char *prefix);

/* Whether a kernel's part names any variable, and so depends on the prefix. */
bool part_uses_variables(Bytes part);

/* For compiling one kernel at a time. The first deletes the kernels that would get parts of their own, apart from those
 * that `stays` marks. The second leaves only one kernel, in the catalog too. It refers to each variable by a weak
 * symbol, which is the prefix and the variable's place in the old catalog. */
void remove_separable_kernels(Arena *arena, Program *program, const bool *stays);
void isolate_kernel(Arena *arena, Program *program, size_t index, const char *prefix);
void remove_kernel(Program *program, size_t index);

/* For generating one module's code on several threads. The first makes its internal symbols hidden ones. In the second,
 * the module keeps only one of `count` runs of its functions, and the first run has the data. */
Bytes write_for_slicing(Arena *arena, LLVMModuleRef module);
Ir load_slice(Bytes bitcode, size_t index, size_t count);
size_t count_module_instructions(LLVMModuleRef module);

Bytes write_bitcode(Arena *arena, LLVMModuleRef module);
/* Only the functions that something asks for are ever read, so the bytes must outlive the module. */
LLVMModuleRef read_bitcode(LLVMContextRef context, Bytes bitcode);

/* From bitcode in which everything is internal or a declaration: one function, now external, and all that it reaches.
 */
Ir load_function(Bytes library, const char *name);

#endif

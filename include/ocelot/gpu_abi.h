/* The contract between GPU images and the runtime. Like abi.h, it is versioned by OCELOT_FORMAT_VERSION.
 *
 * A GPU image is a cubin or an AMD code object. It defines each kernel and variable of the catalog under the name that
 * container_kernel_symbol() or container_variable_symbol() gives. A kernel's arguments are the catalog's argument
 * block. */
#ifndef OCELOT_GPU_ABI_H
#define OCELOT_GPU_ABI_H

#include <stdint.h>

/* The rest is for AMD alone. */

/* Code reaches a `.managed` variable through a 64-bit pointer whose name has this suffix. The runtime points it at
 * managed memory, which it fills from the variable itself. */
#define OCELOT_MANAGED_SUFFIX "$managed"

/* A 64-bit variable that an image defines if its code prints, asserts or traps. The runtime points it at a zeroed
 * OcelotMailbox in device memory, and reads that when a kernel has ended. */
#define OCELOT_MAILBOX_SYMBOL "__ocelot_mailbox"

typedef enum OcelotFailure { OCELOT_FAILURE_NONE, OCELOT_FAILURE_TRAP, OCELOT_FAILURE_ASSERT } OcelotFailure;

typedef struct OcelotMailbox {
    uint32_t failure;  /* An OcelotFailure. A thread sets it and ends: a real trap would make HIP abort the process. */
    uint32_t capacity; /* Of `letters`, in bytes. Set by the runtime. */
    uint64_t used;     /* A writer adds its letter's size atomically, and writes the letter only if all of it fits. */
    uint64_t letters[];
} OcelotMailbox;

/* A letter is one call of printf, in 64-bit words: this header, the format, and then each argument that the format
 * takes, `*` included. A number takes one word, in its low bits. The format, and the text of a `%s`, end with a NUL and
 * are padded to a whole word. A failed assertion is a letter too, with CUDA's message as its format. */
typedef struct OcelotLetter {
    uint32_t bytes;    /* Of the whole letter. */
    uint32_t is_error; /* It goes to standard error. */
} OcelotLetter;

/* A 64-bit variable that an image defines if its code calls malloc or free. The runtime points it at a zeroed
 * OcelotHeap in device memory. While it is null, malloc fails. */
#define OCELOT_HEAP_SYMBOL "__ocelot_heap"

typedef struct OcelotHeap {
    uint64_t capacity; /* In bytes, counted from this field. Set by the runtime. The rest is the image's own. */
} OcelotHeap;

#endif

/* Macros for calls that only set a thread's flag, and go on to another. */
#include "api/cudart/face.h"

    .section .note.GNU-stack, "", @progbits
    .text

.macro entry name, target, flag, value
    .globl \name
    .type \name, @function
\name:
.ifnb \flag
    mov \flag@gottpoff(%rip), %r11
    movb $\value, %fs:(%r11)
.endif
    jmp \target@PLT
    .size \name, . - \name
.endm

/* The second name that `nvcc -default-stream per-thread` calls. */
.macro variant name, suffix
.ifnc \suffix, plain
    entry \name\()_\suffix, \name, cudart_per_thread_call, 1
.endif
.endm

// A fault in a kernel is a sticky error on either kind of stack. A fault in the host's code is the host's.
// RUN: %handmade && %t 2>&1 | FileCheck %s
// A sanitizer has a handler of its own.
// RUN: %if !sanitized %{ %exits 139 %t crash %}
// RUN: %exits 42 %t crash handled
#include "handmade.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xmmintrin.h>

static char *volatile address;
static volatile int depth, divisor;

static void store(OcelotThread *thread) {
    if (thread->block->ctaid[0] == 5)
        *address = 1;
}

static void store_shared(OcelotThread *thread) {
    thread->block->shared[1 << 20] = 1;
}

static void print_wild_string(OcelotThread *thread) {
    (void)thread;
    ocelot_rt_printf("%s", (const void *)&address);
}

static void illegal(OcelotThread *thread) {
    (void)thread;
    __builtin_trap();
}

static void divide(OcelotThread *thread) {
    depth = (int)thread->block->ntid[0] / divisor;
}

static void free_twice(OcelotThread *thread) {
    void *memory = ocelot_rt_malloc(thread->block->ntid[0]);
    ocelot_rt_free(memory);
    ocelot_rt_free(memory);
}

static int descend(int levels) {
    volatile char frame[100] = {1};
    if (levels == -1)
        ocelot_rt_free(ocelot_rt_malloc(1)); /* The overflow must not leave the heap locked. */
    return levels ? descend(levels > 0 ? levels - 1 : levels) + frame[0] : 0;
}

static void recurse(OcelotThread *thread) {
    (void)thread;
    int levels = depth;
    EXPECT(descend(levels) == levels);
}

static void check(void (*entry)(OcelotThread *), OcelotStatus status) {
    for (uint32_t may_wait = 0; may_wait < 2; may_wait++) {
        OcelotVariant variant = {entry, OCELOT_TIER_THREAD, OCELOT_LAYOUT_LINEAR, 1, 1, .may_wait = may_wait};
        void *memory;
        unsigned mode = _mm_getcsr() | _MM_FLUSH_ZERO_ON;
        _mm_setcsr(mode);
        EXPECT(run(module_of(&variant, 1), (OcelotDim){9, 1, 1}, (OcelotDim){1, 1, 1}) == status);
        EXPECT((_mm_getcsr() ^ mode) >> 6 == 0);
        EXPECT(ocelot_allocate(&memory, 1) == status && ocelot_synchronize() == status);
        EXPECT(ocelot_reset() == OCELOT_OK && ocelot_allocate(&memory, 1) == OCELOT_OK);
    }
}

static void leave_quietly(int number) {
    _exit(number == SIGSEGV ? 42 : 1);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 2)
        signal(SIGSEGV, leave_quietly);
    // CHECK-COUNT-2: kernel kernel failed in block (5,0,0): illegal address 0x0
    check(store, OCELOT_ERROR_ILLEGAL_ADDRESS);
    if (argc > 1)
        *address = 1;
    address = (char *)0x1234567812345678;
    // CHECK-COUNT-4: illegal or misaligned address
    check(store, OCELOT_ERROR_ILLEGAL_ADDRESS);
    check(print_wild_string, OCELOT_ERROR_ILLEGAL_ADDRESS);
    /* Past the end of a mapped file is a bus error. */
    address = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
    // CHECK-COUNT-2: illegal address 0x{{.*}}000
    check(store, OCELOT_ERROR_ILLEGAL_ADDRESS);
    // CHECK-COUNT-2: illegal shared address 0x100000
    check(store_shared, OCELOT_ERROR_ILLEGAL_ADDRESS);
    // CHECK-COUNT-2: illegal instruction
    check(illegal, OCELOT_ERROR_ILLEGAL_INSTRUCTION);
    // CHECK-COUNT-2: arithmetic fault
    check(divide, OCELOT_ERROR_LAUNCH_FAILED);
    // CHECK-COUNT-4: stack overflow
    depth = 1 << 30;
    check(recurse, OCELOT_ERROR_STACK_OVERFLOW);
    depth = -1;
    check(recurse, OCELOT_ERROR_STACK_OVERFLOW);
    // CHECK-COUNT-2: free of 0x{{.*}} already freed
    check(free_twice, OCELOT_ERROR_ILLEGAL_ADDRESS);
    depth = 1500;
    check(recurse, OCELOT_OK);
    puts("ok"); // CHECK-NEXT: ok
}

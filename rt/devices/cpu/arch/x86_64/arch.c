#include "devices/cpu/arch/arch.h"

#include <cpuid.h>
#include <ocelot/abi.h>
#include <string.h>
#include <sys/platform/x86.h>
#include <ucontext.h>
#include <xmmintrin.h>

static const char *cpu_name(Arena *arena) {
    enum { BRAND_LEAF = 0x80000002U, BRAND_LEAVES = 3 };
    unsigned words[BRAND_LEAVES + 1][4] = {0};
    for (unsigned i = 0; i < BRAND_LEAVES; i++)
        __get_cpuid(BRAND_LEAF + i, &words[i][0], &words[i][1], &words[i][2], &words[i][3]);
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    size_t length = strlen(brand);
    while (length && brand[length - 1] == ' ')
        length--;
    return length ? arena_copy(arena, brand, length) : "an unknown processor";
}

Processor arch_describe_processor(Arena *arena) {
    return (Processor){PROCESSOR_CPU, 0, cpu_name(arena), x86_level_name(x86_host_level())};
}

uint32_t arch_find_extensions(void) {
    /* On the Xeons that have AMX, vdpbf16ps is slower than the two FMAs that it stands for. */
    bool has_quick_bf16 = CPU_FEATURE_ACTIVE(AVX512_BF16) && !CPU_FEATURE_PRESENT(AMX_BF16);
    return (CPU_FEATURE_ACTIVE(AVX512_VNNI) ? OCELOT_BYTE_PRODUCTS : 0) | (has_quick_bf16 ? OCELOT_BF16_PRODUCTS : 0) |
           (CPU_FEATURE_ACTIVE(AVX512_VPOPCNTDQ) ? OCELOT_BIT_COUNTS : 0);
}

FloatControl arch_enter_kernel_float_control(void) {
    enum { KERNEL_MXCSR = 0x1F80 };
    FloatControl earlier = _mm_getcsr();
    _mm_setcsr(KERNEL_MXCSR);
    return earlier;
}

void arch_restore_float_control(FloatControl earlier) {
    _mm_setcsr(earlier);
}

void arch_spin_hint(void) {
    _mm_pause();
}

void arch_return_into(void *context, void (*function)(int, int, const void *), int first, int second,
                      const void *third) {
    enum { STACK_ALIGNMENT = 16, DIRECTION_FLAG = 1 << 10 };
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)function;
    registers[REG_RDI] = first;
    registers[REG_RSI] = second;
    registers[REG_RDX] = (greg_t)third;
    registers[REG_RSP] = ((greg_t)context & -STACK_ALIGNMENT) - (greg_t)sizeof(void *); /* As after a call. */
    registers[REG_EFL] &= ~DIRECTION_FLAG;
}

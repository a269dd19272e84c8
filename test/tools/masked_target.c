/* Makes ptx2obj widen as it does for AVX-512 but generate code for AVX2, so that any test machine can run it. */
#include "targets/cpu/cpu.h"
#include "targets/x86/x86.h"

const Target *__real_x86_target(const char *name);
const Target *__wrap_x86_target(const char *name);

static Target masked;
static Cpu cpu;

__attribute__((constructor)) static void make_target(void) {
    masked = *__real_x86_target("x86-64-v3");
    cpu = *(const Cpu *)__real_x86_target("x86-64-v4")->details;
    cpu.info.replace_builtins = NULL;
    cpu.info.permute = NULL;
    masked.details = &cpu;
}

const Target *__wrap_x86_target(const char *name) {
    const Target *target = __real_x86_target(name);
    return target && target->name == masked.name ? &masked : target;
}

/* Objects, archives and programs, as `ocelot info` and `ocelot run` read them. */
#include "fuzz.h"
#include "object/describe.h"
#include "run/embedded.h"

static Machine only_a_cpu(Arena *arena, unsigned drivers) {
    static const Processor cpu = {.kind = PROCESSOR_CPU, .name = "cpu", .target = "x86-64"};
    Machine machine = {0};
    (void)drivers;
    vec_push(arena, &machine.processors, &cpu);
    return machine;
}

void fuzz(Arena *arena, Diag *diag, Bytes input) {
    const char *path = fuzz_path(arena, input);
    Embedded embedded;
    describe_file(arena, diag, diag->stream, path, only_a_cpu);
    if (!embedded_read(arena, path, &embedded))
        embedded_check(diag, path, &embedded);
}

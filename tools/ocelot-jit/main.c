/* What the runtime starts to compile the PTX that a program loads. See lib/common/jit/request.h. */
#include "driver/objects.h"
#include "tools/common/tool.h"

#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>

enum { HEAP_STEP_BYTES = 16 << 20 };

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    JitRequest request;
    if (line->operands.count || !jit_read_request(arena, &request))
        return usage_error(diag, "this is not a request from the runtime");
    /* The terminal's signals do not reach this process, so it ends with the one that waits for it. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* If the program ignores this signal, so would its compiler, which could then not wait for the linker. */
    signal(SIGCHLD, SIG_DFL);
    /* Threads that grow their heaps a page at a time hold each other up. */
    mallopt(M_TOP_PAD, HEAP_STEP_BYTES);
    Bytes library = {0};
    JitOutcome outcome = compile_library(arena, diag, process_prefix(arena, 2), &request, &library);
    return jit_write_answer(arena, outcome, library) && outcome == JIT_DONE ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    static const Command tool = {"ocelot-jit", "< REQUEST", "Compiles PTX for Ocelot's runtime.", .run = run};
    return tool_main(&tool, argc, argv);
}

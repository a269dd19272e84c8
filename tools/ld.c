/* What a compiler runs in place of ld. See link/link.h. lld answers --help and --version, which build systems ask. */
#include "link/link.h"
#include "support/words.h"

int main(int argc, char **argv) {
    process_fail_when_out_of_memory();
    Arena arena = {0};
    Diag diag = {.stream = stderr, .tool = "ocelot-ld"};
    StringVec arguments = words_expand(&arena, argv + (argc > 0));
    ExitStatus status = link_program(&arena, &diag, process_prefix(&arena, 2), &arguments);
    arena_free(&arena);
    return (int)status;
}

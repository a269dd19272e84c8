/* What a compiler runs in place of ld. See link/link.h. lld answers --help and --version, which build systems ask. */
#include "link/link.h"

int main(int argc, char **argv) {
    Arena arena = {0};
    Diag diag = {.stream = stderr, .tool = "ocelot-ld"};
    StringVec arguments = process_arguments(&arena, argv + (argc > 0));
    ExitStatus status = link_program(&arena, &diag, process_prefix(&arena, 2), &arguments);
    arena_free(&arena);
    return (int)status;
}

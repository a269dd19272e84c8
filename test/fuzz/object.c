/* Objects, archives and programs, as `ocelot info` and `ocelot run` read them. */
#include "common/object/describe.h"
#include "fuzz.h"
#include "tools/ocelot/run/run.h"

void fuzz(Arena *arena, Diag *diag, Bytes input) {
    const char *path = fuzz_path(arena, input);
    Embedded embedded;
    describe_file(arena, diag, diag->stream, path, fuzz_probe);
    if (!embedded_read(arena, path, &embedded))
        embedded_check(diag, path, &embedded);
}

#include "fuzz.h"
#include "settings/keys.h"

#include <stdlib.h>

void fuzz(Arena *arena, Diag *diag, Bytes input) {
    setenv(CONFIG_VARIABLE, fuzz_path(arena, input), true);
    apply_config_file(diag->stream, &(Settings){.log = true});
}

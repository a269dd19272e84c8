#include "fatbin/nvidia.h"
#include "fuzz.h"

void fuzz(Arena *arena, Diag *diag, Bytes input) {
    Bytes ptx;
    if (!nvidia_fatbin_ptx(arena, input, &ptx) && ptx.data)
        diag_note(diag, NO_LOC, "sm_%u, %d", nvidia_fatbin_sm(input), ptx_declares_anything(ptx));
}

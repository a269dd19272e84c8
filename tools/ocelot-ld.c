#include "driver/options.h"
#include "link/link.h"
#include "tool.h"

static const char usage[] =
    "usage: ocelot-ld [OPTIONS] FILES -o OUT\n"
    "\n"
    "Stands where cc or nvcc stands on a link line. Compiles the PTX in objects and archives from nvcc and clang,\n"
    "adds Ocelot's runtime and the C++ and maths libraries, and links with lld.\n"
    "\n"
    "  --targets=LIST  from x86-64, x86-64-v2, x86-64-v3, x86-64-v4, native, sm_NN and gfxNNN\n"
    "                  (default: " DEFAULT_TARGETS ")\n"
    "  --remarks       say for each kernel its tier, its width and why\n"
    "  --strict        fail on an unsupported instruction, instead of disabling the kernels that use it\n"
    "  -G              add debug information to the kernels\n"
    "  -shared         make a shared library\n"
    "  -ccbin CC       link through this compiler (default: cc)\n"
    "  --help, --version\n"
    "\n"
    "Other arguments of gcc, the link options of nvcc and @FILE are accepted too.\n";

static ExitStatus run(Arena *arena, Diag *diag, int argc, char **argv) {
    StringVec arguments = process_arguments(arena, argc, argv);
    return link_with_compiler(arena, diag, process_prefix(arena, 1), &arguments);
}

int main(int argc, char **argv) {
    return tool_main(&(Tool){.name = "ocelot-ld", .usage = usage, .run = run}, argc, argv);
}

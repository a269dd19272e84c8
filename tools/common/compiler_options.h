/* The rows that the tables of the compilers share. */
#ifndef OCELOT_TOOLS_COMMON_COMPILER_OPTIONS_H
#define OCELOT_TOOLS_COMMON_COMPILER_OPTIONS_H

#include "driver/options.h"

#define TARGETS_OPTION                                                                                                 \
    {"--targets", "LIST",                                                                                              \
     "from x86-64, x86-64-v2, x86-64-v3, x86-64-v4, native, sm_NN and gfxNNN\n(default: " DEFAULT_TARGETS ")"}
#define TUNING_OPTION {"--tuning", "FILE", "use the choices that `ocelot tune -- PROGRAM` found"}
#define CUDA_VERSION_OPTION                                                                                            \
    {"--cuda-version", "11|12|13", "the toolkit whose headers g++ or clang read, where the link cannot tell"}
#define REMARKS_OPTION {"--remarks", NULL, "say for each kernel its tier, its width and why"}
#define STRICT_OPTION {"--strict", NULL, "fail on an unsupported instruction, instead of disabling its kernels"}

#endif

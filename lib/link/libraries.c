#include "link/libraries.h"

#include "support/process.h"
#include "support/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *names;
    Library library;
} libraries[] = {
    {"cudart cudadevrt cuda ocelot ocelot-tune", {LIBRARY_RUNTIME, NULL}},
    {"cublas cublasLt nvblas", {LIBRARY_NEEDS_GPU, "cuBLAS"}},
    {"cudnn cudnn_*", {LIBRARY_NEEDS_GPU, "cuDNN"}},
    {"cufft cufftw", {LIBRARY_NEEDS_GPU, "cuFFT"}},
    {"cufile", {LIBRARY_NEEDS_GPU, "cuFile"}},
    {"cupti", {LIBRARY_NEEDS_GPU, "CUPTI"}},
    {"curand", {LIBRARY_NEEDS_GPU, "cuRAND"}},
    {"cusolver cusolverMg", {LIBRARY_NEEDS_GPU, "cuSOLVER"}},
    {"cusparse cusparseLt", {LIBRARY_NEEDS_GPU, "cuSPARSE"}},
    {"cutensor", {LIBRARY_NEEDS_GPU, "cuTENSOR"}},
    {"nccl", {LIBRARY_NEEDS_GPU, "NCCL"}},
    {"nppc nppi* npps", {LIBRARY_NEEDS_GPU, "NPP"}},
    {"nvidia-ml", {LIBRARY_NEEDS_GPU, "NVML"}},
    {"nvinfer", {LIBRARY_NEEDS_GPU, "TensorRT"}},
    {"nvjpeg", {LIBRARY_NEEDS_GPU, "nvJPEG"}},
    {"culibos nvrtc nvrtc-builtins nvJitLink nvfatbin nvptxcompiler nvtx3interop nvToolsExt",
     {LIBRARY_HOST_ONLY, NULL}},
};

/* "-lcudart", "libcudart.so.13" and "libcudart_static.a" are all "cudart". */
static char *library_name(Arena *arena, const char *word) {
    if (text_matches(word, "-l[!:]*"))
        return arena_strdup(arena, word + strlen("-l"));
    const char *exact = text_after(word, "-l:"), *file = basename(exact ? exact : word);
    if ((!exact && word[0] == '-') || !text_matches(file, "lib*.a lib*.a(*) lib*.so lib*.so.*"))
        return NULL;
    file += strlen("lib");
    return arena_copy(arena, file, strcspn(file, "."));
}

Library identify_library(Arena *arena, const char *word) {
    char *name = library_name(arena, word);
    char *suffix = name ? strstr(name, "_static") : NULL;
    if (suffix)
        *suffix = '\0';
    for (size_t i = 0; name && i < COUNT_OF(libraries); i++)
        if (text_matches(name, libraries[i].names))
            return libraries[i].library;
    return (Library){LIBRARY_OTHER, NULL};
}

void add_toolkit_folders(Arena *arena, StringVec *words) {
    char path[PATH_MAX];
    const char *nvcc = process_find(arena, "nvcc");
    if (!nvcc || !realpath(nvcc, path))
        return;
    const char *folder = arena_printf(arena, "-L%.*s../targets/x86_64-linux/lib", (int)(basename(path) - path), path);
    strings_push(arena, words, folder, arena_printf(arena, "%s/stubs", folder));
}

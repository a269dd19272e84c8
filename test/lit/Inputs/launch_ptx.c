/* usage: launch_ptx FILE [KERNEL BLOCKS THREADS]...
 * Loads PTX and launches kernels in turn. Each takes the address of words that start as 0, 1, 2 and so on. */
#include <stdio.h>
#include <stdlib.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuModuleLoad(void **module, const char *path);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **arguments,
                   void **extra);
int cudaMalloc(void **memory, size_t bytes);
int cudaMemcpy(void *to, const void *from, size_t bytes, int kind);

enum { WORDS = 4096, ANY_DIRECTION = 4 };

static unsigned number(const char *text) {
    return (unsigned)strtoul(text, NULL, 10);
}

int main(int argc, char **argv) {
    static unsigned words[WORDS];
    for (unsigned i = 0; i < WORDS; i++)
        words[i] = i;
    void *context, *module, *kernel, *data;
    if (argc < 2 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoad(&module, argv[1]) || cudaMalloc(&data, sizeof words) ||
        cudaMemcpy(data, words, sizeof words, ANY_DIRECTION))
        return 2;
    for (int i = 2; i + 2 < argc; i += 3)
        if (cuModuleGetFunction(&kernel, module, argv[i]) ||
            cuLaunchKernel(kernel, number(argv[i + 1]), 1, 1, number(argv[i + 2]), 1, 1, 0, NULL, (void *[]){&data},
                           NULL))
            return 2;
    int status = cudaMemcpy(words, data, sizeof words, ANY_DIRECTION);
    printf("status %d, words %u %u\n", status, words[0], words[1]);
    return status ? 3 : 0;
}

/* Runs random kernels and prints a hash of each launch's output.
 *
 * Each line of standard input is: KERNEL BLOCKS X Y Z N BIAS. The sizes are those of kernels.py. */
#include "kernels.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { INPUT_WORDS = 4096, THREAD_WORDS = 56, SPARE_WORDS = 1024, PAGE = 4096 };

static uint32_t *make_input(void) {
    size_t bytes = INPUT_WORDS * sizeof(uint32_t);
    char *area = mmap(NULL, bytes + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED || mprotect(area + PAGE, bytes, PROT_READ | PROT_WRITE) != 0)
        exit(EXIT_FAILURE);
    uint32_t *words = (uint32_t *)(area + PAGE), state = 1;
    for (size_t i = 0; i < INPUT_WORDS; i++) {
        state = state * 1664525 + 1013904223;
        words[i] = state >> (state >> 27);
    }
    return words;
}

int main(void) {
    uint32_t *input = make_input();
    char name[64];
    unsigned blocks, n, bias;
    OcelotDim block;
    while (scanf("%63s %u %u %u %u %u %u", name, &blocks, &block.x, &block.y, &block.z, &n, &bias) == 7) {
        size_t words = (size_t)blocks * block.x * block.y * block.z * THREAD_WORDS + SPARE_WORDS;
        size_t bytes = words * sizeof(uint32_t);
        uint32_t *output = calloc(words, sizeof *output);
        void *device;
        void *arguments[] = {&input, &device, &n, &bias};
        OcelotStatus status = ocelot_allocate(&device, bytes)
                                  ?: ocelot_fill(device, 0, bytes)
                                  ?: ocelot_launch(module_kernels(), name, (OcelotLaunch){{blocks}, block}, arguments)
                                  ?: ocelot_copy(output, device, bytes) ?: ocelot_free(device);
        uint64_t hash = 0;
        for (size_t i = 0; i < words; i++)
            hash = (hash ^ hash >> 29 ^ output[i]) * 0x9E3779B97F4A7C15U;
        printf("%d %016llx\n", status, (unsigned long long)hash);
        if (status != OCELOT_OK)
            ocelot_reset();
        free(output);
    }
    return 0;
}

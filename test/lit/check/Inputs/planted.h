// For programs whose bugs are switched off by the argument `fixed`.
#pragma once
#include <cuda_runtime.h>

typedef unsigned u32;

template <class T = u32> static T *zeros(size_t count) {
    T *memory;
    cudaMalloc(&memory, count * sizeof(T));
    cudaMemset(memory, 0, count * sizeof(T));
    return memory;
}

template <bool bug> static void test(u32 *scratch);

int main(int count, char **) {
    u32 *scratch = zeros(4096);
    (count == 1 ? test<true> : test<false>)(scratch);
    cudaError_t error = cudaFree(scratch);
    return count > 1 && error;
}

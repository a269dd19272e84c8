// The program whose compile time compile_time.py measures. It checks the sort, and prints the best time of three.
#include <cub/device/device_radix_sort.cuh>

#include <algorithm>
#include <chrono>
#include <cstdio>

constexpr int COUNT = 1 << 20, ROUNDS = 3;

template <class T> static T *allocate(size_t count) {
    T *memory = nullptr;
    cudaMallocManaged(&memory, count * sizeof(T));
    return memory;
}

int main() {
    unsigned *keys = allocate<unsigned>(COUNT), *sorted = allocate<unsigned>(COUNT);
    int *places = allocate<int>(COUNT), *moved = allocate<int>(COUNT);
    for (int i = 0; i < COUNT; i++) {
        keys[i] = i * 2654435761U;
        places[i] = i;
    }
    size_t bytes = 0;
    cub::DeviceRadixSort::SortPairs(nullptr, bytes, keys, sorted, places, moved, COUNT);
    char *scratch = allocate<char>(bytes);
    auto best = std::chrono::duration<double, std::milli>::max();
    for (int round = 0; round < ROUNDS; round++) {
        auto start = std::chrono::steady_clock::now();
        cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, places, moved, COUNT);
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    for (int i = 0; i < COUNT; i++)
        if (keys[moved[i]] != sorted[i] || (i && sorted[i - 1] >= sorted[i]))
            return 1;
    std::printf("\nSorting %d pairs takes %.1f ms.\n", COUNT, best.count());
}

#include <cstdio>

extern "C" __global__ void say(int number) {
    printf("%s %*d %.1f\n", "number", 3, number, 0.5);
}

int main() {
    say<<<1, 1>>>(4);
    return cudaDeviceSynchronize();
}

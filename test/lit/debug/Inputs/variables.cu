struct Tagged {
    int tag;
    __device__ __attribute__((noinline)) int operator()(int more) const { return tag + more; }
};
struct Shape : Tagged {
    int sides[2];
    struct { char letter; double weight; } inner;
};
struct Pair {
    int first;
    float second;
};
__constant__ float table[2][3] = {{1, 2, 3}, {4, 5, 6}};

__device__ __attribute__((noinline)) int area(const Shape &shape) {
    return shape.sides[0] * shape.sides[1] + shape(1);
}

__global__ void measure(Pair *out, Shape shape, unsigned count, double scale) {
    __shared__ int grid[4][8];
    int i = threadIdx.x;
    short negated = -i;
    volatile bool is_odd = i & 1;
    int own[3] = {i, 2, 3};
    grid[i / 8][i % 8] = i;
    for (int trip = 0; trip < 2; trip++) {
        int i = trip + 10;
        own[trip] += i;
    }
    out[i].first = area(shape) + own[i % 3] + grid[0][0] + is_odd + count + table[1][i % 3];
    out[i].second = negated * scale;
}

int main() {
    Pair *out;
    cudaMalloc((void **)&out, 32 * sizeof(Pair));
    measure<<<1, 32>>>(out, Shape{{7}, {2, 3}, {'a', 2.5}}, 4000000000, 0.25);
    return cudaDeviceSynchronize();
}

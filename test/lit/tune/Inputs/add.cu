// out[i] += 2 * i + bias[0]. MODE picks a way to go wrong.
#if MODE == 1
#error "mode 1 does not compile"
#endif

__constant__ float bias[1];

template <typename T> __global__ void add(T *out, const T *in, int n, int *spin) {
    extern __shared__ float staged[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = in[i];
    __syncthreads();
    if (MODE == 2)
        *(volatile int *)(8L * i) = 1;
    while (MODE == 3 && *(volatile int *)spin == 0) {
    }
    // Mode 4 is the quickest, since it leaves the end undone.
    if (i < (MODE == 4 ? n - 1 : n))
        out[i] += (MODE == 5 && i == 7 ? __builtin_nanf("") : 2) * staged[threadIdx.x] + bias[0] + (MODE == 6) * 0.01f;
    if (MODE == 7 && i == 0)
        out[n] = 0;
}

#ifdef INSTANTIATE
template __global__ void add(float *, const float *, int, int *);
#endif

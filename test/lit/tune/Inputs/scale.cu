// y = factor[0] * x, in the manner of Kernel Tuner's kernels. With absent=1 there is no kernel.
#ifndef kernel_tuner
#error "the tuner says that it is there"
#endif

__constant__ float factor[1];

#if !absent
extern "C" __global__ void scale(float *y, const float *x, int n) {
    for (int j = 0; j < tile; j++) {
        int i = (blockIdx.x * tile + j) * block_size_x + threadIdx.x;
        if (i < n)
            y[i] = gridDim.x == grid_size_x ? factor[0] * x[i] : 0;
    }
}
#endif

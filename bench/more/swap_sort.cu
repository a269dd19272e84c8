// Each block sorts its own keys with a bitonic network that pairs thread t with t ^ stride. Tolerance: exact.
#include "bench.h"

#define BLOCK 256

#ifdef KERNEL_SIDE
__global__ void swap_sort(GLOBAL const float *in, GLOBAL float *out) {
  __shared__ float keys[BLOCK];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  keys[t] = in[i];
  __syncthreads();
  for (int size = 2; size <= blockDim.x; size <<= 1)
    for (int stride = size >> 1; stride > 0; stride >>= 1) {
      int partner = t ^ stride;
      if (partner > t) {
        float a = keys[t], b = keys[partner];
        if ((a > b) == ((t & size) == 0)) {
          keys[t] = b;
          keys[partner] = a;
        }
      }
      __syncthreads();
    }
  out[i] = keys[t];
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 1 << 19;
  vector<float> keys = random_floats(n, -1, 1);
  Buffer<float> d_in(keys), d_out(n);

  double ms = best_ms([&] { LAUNCH(swap_sort, n / BLOCK, BLOCK, d_in, d_out); });

  for (int start = 0; start < n; start += BLOCK) std::sort(&keys[start], &keys[start] + BLOCK);
  return report("swap_sort", matches(d_out.download(), keys), ms);
}
#endif

// Block sums by the textbook's first two reductions: every second thread, then strided indices. Tolerance: exact.
#include "bench.h"

#define BLOCK 256

#ifdef KERNEL_SIDE
__global__ void pairwise(GLOBAL const int *in, GLOBAL int *sums, GLOBAL int *maxima) {
  __shared__ int sum[BLOCK], top[BLOCK];
  int t = threadIdx.x;
  sum[t] = top[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (int stride = 1; stride < blockDim.x; stride *= 2) {
    if (t % (2 * stride) == 0) sum[t] += sum[t + stride];
    int i = 2 * stride * t;
    if (i < blockDim.x) top[i] = max(top[i], top[i + stride]);
    __syncthreads();
  }
  if (t == 0) {
    sums[blockIdx.x] = sum[0];
    maxima[blockIdx.x] = top[0];
  }
}
#endif

#ifdef HOST_SIDE
int main() {
  const int blocks = 10000;
  vector<int> in = generate<int>(blocks * BLOCK, [] { return random_int(100000); });
  Buffer<int> d_in(in), d_sums(blocks), d_maxima(blocks);

  double ms = best_ms([&] { LAUNCH(pairwise, blocks, BLOCK, d_in, d_sums, d_maxima); });

  vector<int> sums(blocks), maxima(blocks);
  for (int i = 0; i < blocks * BLOCK; i++) {
    sums[i / BLOCK] += in[i];
    maxima[i / BLOCK] = std::max(maxima[i / BLOCK], in[i]);
  }
  return report("pairwise", matches(d_sums.download(), sums) && matches(d_maxima.download(), maxima), ms);
}
#endif

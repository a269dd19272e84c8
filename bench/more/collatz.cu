// Collatz sequence lengths: 64-bit integers, and a branch inside a loop whose length diverges. Tolerance: exact.
#include "bench.h"

#ifdef KERNEL_SIDE
__global__ void collatz(int n, GLOBAL int *lengths) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int steps = 0;
  for (unsigned long x = i + 1; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x >> 1;
  lengths[i] = steps;
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 300007;
  Buffer<int> d_lengths(n);

  double ms = best_ms([&] { LAUNCH(collatz, ceil_div(n, 128), 128, n, d_lengths); });

  vector<int> want(n);
  for (int i = 0; i < n; i++)
    for (uint64_t x = i + 1; x != 1; want[i]++) x = x & 1 ? 3 * x + 1 : x >> 1;
  return report("collatz", matches(d_lengths.download(), want), ms);
}
#endif

// Seven-point Jacobi sweeps of a cube in f64, each thread walking up a column. Tolerance: 1e-12 absolute.
#include "bench.h"

#ifdef KERNEL_SIDE
__global__ void sweep(int n, GLOBAL const double *in, GLOBAL double *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1) return;
  for (int z = 1; z < n - 1; z++) {
    int i = (z * n + y) * n + x;
    out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
  }
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 180;
  vector<double> start = generate<double>(n * n * n, [] { return random_float(0, 1); });
  Buffer<double> d_a(start), d_b(start);
  const dim3 grid(ceil_div(n, 32), ceil_div(n, 4)), block(32, 4);

  double ms = best_ms([&] { d_a.upload(start); }, [&] {
    LAUNCH(sweep, grid, block, n, d_a, d_b);
    LAUNCH(sweep, grid, block, n, d_b, d_a);
  });

  vector<double> want = start;
  for (int pass = 0; pass < 2; pass++) {
    const vector<double> in = want;
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1, i = (z * n + y) * n + 1; x < n - 1; x++, i++)
          want[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
  }
  return report("jacobi", matches(d_a.download(), want, 1e-12), ms);
}
#endif

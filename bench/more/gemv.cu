// y = A x with a thread for each row, then z = A' y with a thread for each column. Tolerance: 0.05 absolute on
// values of order 1000.
#include "bench.h"

#ifdef KERNEL_SIDE
__global__ void by_rows(int n, GLOBAL const float *a, GLOBAL const float *x, GLOBAL float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0.0f;
  for (int j = 0; j < n; j++) sum += a[row * n + j] * x[j];
  y[row] = sum;
}

__global__ void by_columns(int n, GLOBAL const float *a, GLOBAL const float *y, GLOBAL float *z) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= n) return;
  float sum = 0.0f;
  for (int i = 0; i < n; i++) sum += a[i * n + column] * y[i];
  z[column] = sum;
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 4100;
  vector<float> a = random_floats(n * n, -1, 1), x = random_floats(n, -1, 1);
  Buffer<float> d_a(a), d_x(x), d_y(n), d_z(n);

  double ms = best_ms([&] {
    LAUNCH(by_rows, ceil_div(n, 256), 256, n, d_a, d_x, d_y);
    LAUNCH(by_columns, ceil_div(n, 256), 256, n, d_a, d_y, d_z);
  });

  vector<double> y(n), want(n);
  for (int i = 0; i < n * n; i++) y[i / n] += double(a[i]) * x[i % n];
  for (int i = 0; i < n * n; i++) want[i % n] += a[i] * y[i / n];
  return report("gemv", matches(d_z.download(), want, 0.05), ms);
}
#endif

// Softmax of each row, a block for each: two tree reductions and expf. Tolerance: 1e-5 relative.
#include "bench.h"

#define BLOCK 256

#ifdef KERNEL_SIDE
__global__ void softmax(int columns, GLOBAL const float *in, GLOBAL float *out) {
  __shared__ float partial[BLOCK];
  int t = threadIdx.x, start = blockIdx.x * columns;
  float top = -1e30f, sum = 0.0f;
  for (int j = t; j < columns; j += blockDim.x) top = fmaxf(top, in[start + j]);
  partial[t] = top;
  __syncthreads();
  for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
    if (t < stride) partial[t] = fmaxf(partial[t], partial[t + stride]);
    __syncthreads();
  }
  top = partial[0];
  __syncthreads();
  for (int j = t; j < columns; j += blockDim.x) sum += out[start + j] = expf(in[start + j] - top);
  partial[t] = sum;
  __syncthreads();
  for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
    if (t < stride) partial[t] += partial[t + stride];
    __syncthreads();
  }
  for (int j = t; j < columns; j += blockDim.x) out[start + j] /= partial[0];
}
#endif

#ifdef HOST_SIDE
int main() {
  const int rows = 6000, columns = 1000;
  vector<float> in = random_floats(rows * columns, -4, 4);
  Buffer<float> d_in(in), d_out(in.size());

  double ms = best_ms([&] { LAUNCH(softmax, rows, BLOCK, columns, d_in, d_out); });

  vector<double> want(in.size());
  for (int start = 0; start < rows * columns; start += columns) {
    double sum = 0;
    for (int j = 0; j < columns; j++) sum += want[start + j] = std::exp(double(in[start + j]));
    for (int j = 0; j < columns; j++) want[start + j] /= sum;
  }
  return report("softmax", matches(d_out.download(), want, 0, 1e-5), ms);
}
#endif

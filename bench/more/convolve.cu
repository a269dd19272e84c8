// A 2D convolution straight from global memory, with a run-time radius and clamped edges. Tolerance: 1e-5 absolute.
#include "bench.h"

#ifdef KERNEL_SIDE
__global__ void convolve(int width, int height, int radius, GLOBAL const float *in, GLOBAL const float *weights,
                         GLOBAL float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0.0f;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      int column = min(max(x + dx, 0), width - 1), row = min(max(y + dy, 0), height - 1);
      sum += in[row * width + column] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
    }
  out[y * width + x] = sum;
}
#endif

#ifdef HOST_SIDE
int main() {
  const int width = 1500, height = 1000, radius = 3, side = 2 * radius + 1;
  vector<float> in = random_floats(width * height, 0, 1), weights = random_floats(side * side, 0, 0.04f);
  Buffer<float> d_in(in), d_weights(weights), d_out(in.size());
  const dim3 grid(ceil_div(width, 16), ceil_div(height, 16)), block(16, 16);

  double ms = best_ms([&] { LAUNCH(convolve, grid, block, width, height, radius, d_in, d_weights, d_out); });

  vector<double> want(in.size());
  for (int i = 0; i < width * height; i++)
    for (int k = 0; k < side * side; k++) {
      int column = std::clamp(i % width + k % side - radius, 0, width - 1);
      int row = std::clamp(i / width + k / side - radius, 0, height - 1);
      want[i] += double(in[row * width + column]) * weights[k];
    }
  return report("convolve", matches(d_out.download(), want, 1e-5), ms);
}
#endif

// A 5x5 blur of bytes through a shared tile that the block fills in a strided loop; zeros beyond the edges.
// Tolerance: exact.
#include "bench.h"

#define TILE 16
#define RADIUS 2
#define SIDE (TILE + 2 * RADIUS)

#ifdef KERNEL_SIDE
__global__ void blur(int width, int height, GLOBAL const unsigned char *in, GLOBAL const int *weights,
                     GLOBAL unsigned char *out) {
  __shared__ int tile[SIDE][SIDE];
  int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
  for (int i = ty * TILE + tx; i < SIDE * SIDE; i += TILE * TILE) {
    int x = left + i % SIDE - RADIUS, y = top + i / SIDE - RADIUS;
    tile[i / SIDE][i % SIDE] = x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : 0;
  }
  __syncthreads();
  int sum = 0;
  for (int dy = 0; dy <= 2 * RADIUS; dy++)
    for (int dx = 0; dx <= 2 * RADIUS; dx++) sum += tile[ty + dy][tx + dx] * weights[dy * (2 * RADIUS + 1) + dx];
  if (left + tx < width && top + ty < height) out[(top + ty) * width + left + tx] = sum >> 8;
}
#endif

#ifdef HOST_SIDE
int main() {
  const int width = 2500, height = 1500, side = 2 * RADIUS + 1;
  auto in = generate<unsigned char>(width * height, [] { return random_int(256); });
  auto weights = generate<int>(side * side, [] { return random_int(11); });
  Buffer<unsigned char> d_in(in), d_out(in.size());
  Buffer<int> d_weights(weights);
  const dim3 grid(ceil_div(width, TILE), ceil_div(height, TILE)), block(TILE, TILE);

  double ms = best_ms([&] { LAUNCH(blur, grid, block, width, height, d_in, d_weights, d_out); });

  vector<int> want(in.size());
  for (int i = 0; i < width * height; i++) {
    for (int k = 0; k < side * side; k++) {
      int x = i % width + k % side - RADIUS, y = i / width + k / side - RADIUS;
      if (x >= 0 && x < width && y >= 0 && y < height) want[i] += in[y * width + x] * weights[k];
    }
    want[i] >>= 8;
  }
  return report("blur", matches(d_out.download(), want), ms);
}
#endif

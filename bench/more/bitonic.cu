// Bitonic sort: the short strides in shared memory, the long ones in global memory. Tolerance: exact.
#include "bench.h"

#define BLOCK 256
#define TILE (2 * BLOCK)

#ifdef KERNEL_SIDE
// Runs every stage from `first_size` to `last_size`, as far as its strides fit in a tile.
__global__ void sort_tiles(GLOBAL int *keys, int first_size, int last_size) {
  __shared__ int tile[TILE];
  int t = threadIdx.x, start = blockIdx.x * TILE;
  tile[t] = keys[start + t];
  tile[t + BLOCK] = keys[start + t + BLOCK];
  for (int size = first_size; size <= last_size; size <<= 1)
    for (int stride = size < TILE ? size / 2 : BLOCK; stride > 0; stride >>= 1) {
      __syncthreads();
      int low = 2 * t - (t & (stride - 1));
      int a = tile[low], b = tile[low + stride];
      if ((a > b) == (((start + low) & size) == 0)) {
        tile[low] = b;
        tile[low + stride] = a;
      }
    }
  __syncthreads();
  keys[start + t] = tile[t];
  keys[start + t + BLOCK] = tile[t + BLOCK];
}

__global__ void exchange(GLOBAL int *keys, int size, int stride) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, partner = i ^ stride;
  if (partner > i) {
    int a = keys[i], b = keys[partner];
    if ((i & size) == 0 ? a > b : a < b) {
      keys[i] = b;
      keys[partner] = a;
    }
  }
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 1 << 18;
  vector<int> keys = generate<int>(n, [] { return random_int(1 << 30); });
  Buffer<int> d_keys(keys);

  double ms = best_ms([&] { d_keys.upload(keys); }, [&] {
    LAUNCH(sort_tiles, n / TILE, BLOCK, d_keys, 2, TILE);
    for (int size = 2 * TILE; size <= n; size *= 2) {
      for (int stride = size / 2; stride >= TILE; stride /= 2) LAUNCH(exchange, n / BLOCK, BLOCK, d_keys, size, stride);
      LAUNCH(sort_tiles, n / TILE, BLOCK, d_keys, size, size);
    }
  });

  std::sort(keys.begin(), keys.end());
  return report("bitonic", matches(d_keys.download(), keys), ms);
}
#endif

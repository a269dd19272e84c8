// Hashes each key with 32-bit and 64-bit mixers, then finds the hash in a sorted table by bisection. Tolerance: exact.
#include "bench.h"

#define MIX(key, hash)                                                                                                 \
  unsigned long wide = (key) * 0x9e3779b97f4a7c15UL;                                                                   \
  unsigned hash = (unsigned)(wide >> 32) ^ (unsigned)wide;                                                             \
  for (int round = 0; round < 8; round++) {                                                                            \
    hash = (hash ^ hash >> 15) * 0x2c1b3c6du + round;                                                                  \
    hash = hash << 13 | hash >> 19;                                                                                    \
  }                                                                                                                    \
  hash %= 1000003u

#ifdef KERNEL_SIDE
__global__ void lookup(int n, int size, GLOBAL const unsigned *keys, GLOBAL const unsigned *table, GLOBAL int *places) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  MIX(keys[i], hash);
  int low = 0, high = size;
  while (low < high) {
    int middle = (low + high) / 2;
    if (table[middle] < hash) low = middle + 1;
    else high = middle;
  }
  places[i] = low;
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 2000003, size = 5000;
  auto keys = generate<unsigned>(n, random_bits), table = generate<unsigned>(size, [] { return random_int(1000003); });
  std::sort(table.begin(), table.end());
  Buffer<unsigned> d_keys(keys), d_table(table);
  Buffer<int> d_places(n);

  double ms = best_ms([&] { LAUNCH(lookup, ceil_div(n, 256), 256, n, size, d_keys, d_table, d_places); });

  vector<int> want(n);
  for (int i = 0; i < n; i++) {
    MIX(keys[i], hash);
    want[i] = std::lower_bound(table.begin(), table.end(), hash) - table.begin();
  }
  return report("lookup", matches(d_places.download(), want), ms);
}
#endif

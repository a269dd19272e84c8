// All shortest paths by Floyd and Warshall, a launch for each pivot, with a store that depends on the data.
// Tolerance: exact.
#include "bench.h"

#ifdef KERNEL_SIDE
__global__ void relax(int n, int pivot, GLOBAL int *distance) {
  int to = blockIdx.x * blockDim.x + threadIdx.x, from = blockIdx.y * blockDim.y + threadIdx.y;
  if (from < n && to < n) {
    int through = distance[from * n + pivot] + distance[pivot * n + to];
    if (through < distance[from * n + to]) distance[from * n + to] = through;
  }
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 400;
  vector<int> distance = generate<int>(n * n, [] { return 1 + random_int(1000); });
  Buffer<int> d_distance(distance);
  const dim3 grid(ceil_div(n, 32), ceil_div(n, 8)), block(32, 8);

  double ms = best_ms([&] { d_distance.upload(distance); }, [&] {
    for (int pivot = 0; pivot < n; pivot++) LAUNCH(relax, grid, block, n, pivot, d_distance);
  });

  for (int pivot = 0; pivot < n; pivot++)
    for (int i = 0; i < n * n; i++)
      distance[i] = std::min(distance[i], distance[i / n * n + pivot] + distance[pivot * n + i % n]);
  return report("shortest_paths", matches(d_distance.download(), distance), ms);
}
#endif

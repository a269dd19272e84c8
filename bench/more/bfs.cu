// Breadth-first search of a random graph, a launch for each level and a thread for each vertex. Tolerance: exact.
#include "bench.h"

#ifdef KERNEL_SIDE
__global__ void expand(int n, int level, GLOBAL const int *edge_start, GLOBAL const int *edges, GLOBAL int *levels) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  if (vertex < n && levels[vertex] == level)
    for (int e = edge_start[vertex]; e < edge_start[vertex + 1]; e++)
      if (levels[edges[e]] < 0) levels[edges[e]] = level + 1;
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 700001;
  vector<int> edge_start{0}, edges, start(n, -1), queue{0};
  for (int vertex = 0; vertex < n; vertex++) {
    for (int degree = 1 + random_int(8); degree > 0; degree--) edges.push_back(random_int(n));
    edge_start.push_back(edges.size());
  }
  start[0] = 0;
  vector<int> want = start;
  for (size_t i = 0; i < queue.size(); i++)
    for (int e = edge_start[queue[i]]; e < edge_start[queue[i] + 1]; e++)
      if (want[edges[e]] < 0) {
        want[edges[e]] = want[queue[i]] + 1;
        queue.push_back(edges[e]);
      }
  Buffer<int> d_edge_start(edge_start), d_edges(edges), d_levels(start);

  double ms = best_ms([&] { d_levels.upload(start); }, [&] {
    for (int level = 0; level < want[queue.back()]; level++)
      LAUNCH(expand, ceil_div(n, 256), 256, n, level, d_edge_start, d_edges, d_levels);
  });

  return report("bfs", matches(d_levels.download(), want), ms);
}
#endif

// The nearest of 24 centres to each point, whose 12 coordinates lie side by side. Tolerance: exact.
#include "bench.h"

#ifdef KERNEL_SIDE
__global__ void assign(int n, int centres, int dimensions, GLOBAL const float *points, GLOBAL const float *means,
                       GLOBAL int *nearest) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float least = 1e30f;
  int best = 0;
  for (int c = 0; c < centres; c++) {
    float distance = 0.0f;
    for (int d = 0; d < dimensions; d++) {
      float difference = points[i * dimensions + d] - means[c * dimensions + d];
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      best = c;
    }
  }
  nearest[i] = best;
}
#endif

#ifdef HOST_SIDE
int main() {
  const int n = 250001, centres = 24, dimensions = 12;
  auto whole = [] { return random_int(200); }; // So that every distance is exact.
  auto points = generate<float>(n * dimensions, whole), means = generate<float>(centres * dimensions, whole);
  Buffer<float> d_points(points), d_means(means);
  Buffer<int> d_nearest(n);

  double ms = best_ms([&] { LAUNCH(assign, ceil_div(n, 256), 256, n, centres, dimensions, d_points, d_means, d_nearest); });

  vector<int> want(n);
  for (int i = 0; i < n; i++) {
    vector<float> distances(centres);
    for (int k = 0; k < centres * dimensions; k++) {
      float difference = points[i * dimensions + k % dimensions] - means[k];
      distances[k / dimensions] += difference * difference;
    }
    want[i] = std::min_element(distances.begin(), distances.end()) - distances.begin();
  }
  return report("kmeans", matches(d_nearest.download(), want), ms);
}
#endif

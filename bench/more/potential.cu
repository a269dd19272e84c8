// A screened Coulomb potential on a plane, in f64: sqrt, exp and division. Tolerance: 1e-12 relative.
#include "bench.h"

#ifdef KERNEL_SIDE
// A charge is x, y, z and its size.
__global__ void potential(int side, int count, GLOBAL const double *charges, GLOBAL double *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= side * side) return;
  double x = (double)(i % side) / side, y = (double)(i / side) / side, sum = 0.0;
  for (int c = 0; c < count; c++) {
    double dx = x - charges[4 * c], dy = y - charges[4 * c + 1], dz = charges[4 * c + 2];
    double distance = sqrt(dx * dx + dy * dy + dz * dz);
    sum += charges[4 * c + 3] * exp(-2.0 * distance) / distance;
  }
  out[i] = sum;
}
#endif

#ifdef HOST_SIDE
int main() {
  const int side = 300, count = 100;
  vector<double> charges = generate<double>(4 * count, [] { return random_float(0.1f, 1); });
  Buffer<double> d_charges(charges), d_out(side * side);

  double ms = best_ms([&] { LAUNCH(potential, ceil_div(side * side, 256), 256, side, count, d_charges, d_out); });

  vector<double> want(side * side);
  for (int i = 0; i < side * side; i++)
    for (int c = 0; c < count; c++) {
      double dx = double(i % side) / side - charges[4 * c], dy = double(i / side) / side - charges[4 * c + 1];
      double distance = std::sqrt(dx * dx + dy * dy + charges[4 * c + 2] * charges[4 * c + 2]);
      want[i] += charges[4 * c + 3] * std::exp(-2 * distance) / distance;
    }
  return report("potential", matches(d_out.download(), want, 0, 1e-12), ms);
}
#endif

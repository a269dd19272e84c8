// Edit distances of pairs of strings, a block for each pair, one anti-diagonal at a time. Tolerance: exact.
#include "bench.h"

#define LENGTH 128

#ifdef KERNEL_SIDE
// Thread t owns row t + 1 of the table, whose last three diagonals take turns in shared memory.
__global__ void align(GLOBAL const unsigned char *first, GLOBAL const unsigned char *second, GLOBAL int *distances) {
  __shared__ int diagonals[3][LENGTH + 1];
  __shared__ unsigned char text[LENGTH];
  int t = threadIdx.x, row = t + 1;
  unsigned char letter = first[blockIdx.x * LENGTH + t];
  text[t] = second[blockIdx.x * LENGTH + t];
  for (int d = 0; d <= 2 * LENGTH; d++) {
    int now = d % 3, last = (d + 2) % 3, before = (d + 1) % 3, column = d - row;
    if (t == 0) diagonals[now][0] = d;
    if (column == 0) diagonals[now][row] = d;
    else if (column > 0 && column <= LENGTH)
      diagonals[now][row] = min(min(diagonals[last][row], diagonals[last][row - 1]) + 1,
                                diagonals[before][row - 1] + (letter != text[column - 1]));
    __syncthreads();
  }
  if (t == 0) distances[blockIdx.x] = diagonals[2 * LENGTH % 3][LENGTH];
}
#endif

#ifdef HOST_SIDE
int main() {
  const int pairs = 1500;
  auto letter = [] { return 'a' + random_int(4); };
  auto first = generate<unsigned char>(pairs * LENGTH, letter), second = generate<unsigned char>(pairs * LENGTH, letter);
  Buffer<unsigned char> d_first(first), d_second(second);
  Buffer<int> d_distances(pairs);

  double ms = best_ms([&] { LAUNCH(align, pairs, LENGTH, d_first, d_second, d_distances); });

  vector<int> want(pairs), line(LENGTH + 1);
  for (int pair = 0; pair < pairs; pair++) {
    for (int j = 0; j <= LENGTH; j++) line[j] = j;
    for (int i = 0; i < LENGTH; i++)
      for (int j = 0, corner = line[0]++; j < LENGTH; j++) {
        int replaced = corner + (first[pair * LENGTH + i] != second[pair * LENGTH + j]);
        corner = line[j + 1];
        line[j + 1] = std::min(replaced, std::min(line[j], corner) + 1);
      }
    want[pair] = line[LENGTH];
  }
  return report("align", matches(d_distances.download(), want), ms);
}
#endif

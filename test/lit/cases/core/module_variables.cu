// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// __device__ and __constant__ variables: full, partial and missing initialisers, initialisers that point at
// other variables and at strings, symbol copies with offsets, and values kept between launches.
#include "check.h"
struct Node { signed char tag; const Node* next; double weight; };
__device__ int table[40] = {3, -1, 4, -1, 5, -9, 2, 6};
__device__ int* middle = &table[5];
__device__ int** indirect = &middle;
__device__ Node tail = {2, nullptr, -8};
__device__ Node spare[2] = {{9, nullptr, 9}, {3, &tail, 1e10}};
__device__ Node head = {-1, &spare[1], 0.5};
__device__ const char* names[3] = {"zero", "one", "seventeen"};
__device__ u64 launches;
__constant__ short steps[6] = {-1, 20, -300, 4000, -5, 60};
__constant__ const short* third_step = steps + 2;
__constant__ int* table_end = table + 39;
__constant__ float uploaded[32];
const int T = 32, K = 9;

__global__ void look(double* out) {
  int t = threadIdx.x, length = 0;
  const Node* n = &head;
  for (int i = 0; i < t % 3; i++) n = n->next;
  while (names[t % 3][length]) length++;
  double* o = out + t * K;
  o[0] = table[t];
  o[1] = middle[t % 3];
  o[2] = (*indirect)[-(t % 6)];
  o[3] = n->tag * n->weight;
  o[4] = length;
  o[5] = third_step[t % 6 - 2];
  o[6] = *table_end;
  o[7] = uploaded[T - 1 - t];
  o[8] = (double)launches;
}

__global__ void bump() {
  static int calls = 100;
  launches += ++calls;
  *table_end += 7;
}

static void test() {
  int h[40] = {3, -1, 4, -1, 5, -9, 2, 6};
  const double walk[] = {-0.5, 3e10, -16}, length[] = {4, 3, 9}, step[] = {-1, 20, -300, 4000, -5, 60};
  float up[32] = {};
  for (int pass = 0; pass < 2; pass++) {
    Buf<double> d(T * K);
    look<<<1, T>>>(d.p);
    auto out = d.get();
    for (int t = 0; t < T; t++) {
      const double want[K] = {(double)h[t], (double)h[5 + t % 3], (double)h[5 - t % 6], walk[t % 3], length[t % 3], step[t % 6],
                              14.0 * pass, up[T - 1 - t], 203.0 * pass};
      for (int k = 0; k < K; k++) EQ(out[t * K + k], want[k], t * K + k);
    }
    for (int i = 8; i < 20; i++) up[i] = i * 0.75f;
    h[6] = 77;
    CK(cudaMemcpyToSymbol(uploaded, up + 8, 12 * sizeof(float), 8 * sizeof(float)));
    CK(cudaMemcpyToSymbol(table, h + 6, sizeof(int), 6 * sizeof(int)));
    bump<<<1, 1>>>();
    bump<<<1, 1>>>();
    SYNC();
  }
  size_t size = 0;
  int *base = nullptr, *pointer = nullptr, last = 0;
  CK(cudaGetSymbolSize(&size, table));
  CK(cudaGetSymbolAddress((void**)&base, table));
  CK(cudaMemcpyFromSymbol(&pointer, middle, sizeof pointer));
  CK(cudaMemcpy(&last, base + 39, sizeof last, cudaMemcpyDeviceToHost));
  EQ(size, sizeof h, 0);
  EXPECT(pointer == base + 5);
  EQ(last, 28, 0);
}

// Calls whose names and arguments look the same in CUDA 11, 12 and 13 must fill only the structs of the headers
// that the program was built with. Some of those structs grew in CUDA 13.
#include "check.h"
__global__ void fill(u32* x) { __shared__ u32 s[64]; s[threadIdx.x] = threadIdx.x; __syncthreads(); x[threadIdx.x] = s[63 - threadIdx.x]; }
template <class T> struct Guarded {
  T value;
  u32 guard[64];
  Guarded() { memset((void*)this, 0xCD, sizeof *this); }
  int damaged() const { int n = 0; for (u32 g : guard) n += g != POISON; return n; }
};
static void test() {
  Buf<u32> x(64);
  Guarded<cudaPointerAttributes> pointer;
  CK(cudaPointerGetAttributes(&pointer.value, x.p));
  EQ((int)pointer.value.type, cudaMemoryTypeDevice, 0);
  EQ(pointer.damaged(), 0, 0);
  Guarded<cudaFuncAttributes> function;
  CK(cudaFuncGetAttributes(&function.value, fill));
  EQ(function.value.sharedSizeBytes, 256, 0);
  EQ(function.damaged(), 0, 0);
  cudaStream_t stream;
  cudaEvent_t start, stop;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CK(cudaStreamCreate(&stream));
  CK(cudaEventCreate(&start));
  CK(cudaEventCreate(&stop));
  CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  fill<<<1, 64, 0, stream>>>(x.p);
  CK(cudaStreamEndCapture(stream, &graph));
  CK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  CK(cudaEventRecord(start, stream));
  CK(cudaGraphLaunch(exec, stream));
  CK(cudaEventRecord(stop, stream));
  vector<u32> got = x.get();
  for (int i = 0; i < 64; i++) EQ(got[i], 63 - i, i);
  float ms = -1;
  CK(cudaEventElapsedTime(&ms, start, stop));
  EXPECT(ms >= 0);
}

// cudaGetDeviceProperties must fill the cudaDeviceProp of the headers that the program was built with,
// so every field must agree with cudaDeviceGetAttribute, and nothing after the struct may be written.
#include "check.h"
static int attribute(cudaDeviceAttr a) { int v = -1; CK(cudaDeviceGetAttribute(&v, a, 0)); return v; }
static void test() {
  struct { cudaDeviceProp p; u32 guard[128]; } s;
  memset(&s, 0xCD, sizeof s);
  CK(cudaGetDeviceProperties(&s.p, 0));
  for (int i = 0; i < 128; i++) EQ(s.guard[i], POISON, i);
  EQ(s.p.warpSize, 32, 0);
  EQ(s.p.maxThreadsPerBlock, attribute(cudaDevAttrMaxThreadsPerBlock), 0);
  EQ(s.p.totalConstMem, attribute(cudaDevAttrTotalConstantMemory), 0);
  EQ(s.p.major, attribute(cudaDevAttrComputeCapabilityMajor), 0);
  EQ(s.p.minor, attribute(cudaDevAttrComputeCapabilityMinor), 0);
  EQ(s.p.multiProcessorCount, attribute(cudaDevAttrMultiProcessorCount), 0);
  EQ(s.p.maxThreadsPerMultiProcessor, attribute(cudaDevAttrMaxThreadsPerMultiProcessor), 0);
  EQ(s.p.managedMemory, attribute(cudaDevAttrManagedMemory), 0);
  EQ(s.p.sharedMemPerBlockOptin, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), 0);
#if CUDART_VERSION < 13000
  EQ(s.p.clockRate, attribute(cudaDevAttrClockRate), 0);
  EQ(s.p.computeMode, attribute(cudaDevAttrComputeMode), 0);
#endif
}

// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// Lanes that a guard turns off must not touch memory: data that ends or starts at an inaccessible page,
// null pointers, and a uniform access in a branch that no lane takes.
#include "check.h"
#include <sys/mman.h>

template <class T> __global__ void increment(T* p, int first, int n) {
  int i = (int)(blockIdx.x * blockDim.x + threadIdx.x) + first;
  if (i >= 0 && i < n) p[i] += (T)(i + 1);
}

__global__ void optional(const u32* const* pointers, const u32* absent, u32* absent_out, u32 limit, u32* out) {
  u32 t = threadIdx.x, v = pointers[t] ? *pointers[t] : 9;
  if (t > limit) { v += *absent; *absent_out = v; }
  for (u32 i = limit; i < t; i++) v += absent[i];
  out[t] = v;
}

template <class T> static void at_edges(u8* host, u8* device, size_t page) {
  for (int n : {1, 3, 7, 17, 31, 33, 100})
    for (size_t offset : {(size_t)0, page - n * sizeof(T)}) {
      memset(host, 0, page);
      increment<<<2, 64>>>((T*)(device + offset), -5, n);
      SYNC();
      for (int i = 0; i < (int)(page / sizeof(T)); i++) {
        int j = i - (int)(offset / sizeof(T));
        T value;
        memcpy(&value, host + i * sizeof(T), sizeof value);
        EQ(value, j >= 0 && j < n ? j + 1 : 0, i);
      }
    }
}

static void test() {
  size_t page = sysconf(_SC_PAGESIZE);
  u8 *area = (u8*)mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *host = area + page, *device;
  if (area == MAP_FAILED || mprotect(host, page, PROT_READ | PROT_WRITE)) { FAIL("cannot map pages"); return; }
  CK(cudaHostRegister(host, page, cudaHostRegisterMapped));
  CK(cudaHostGetDevicePointer(&device, host, 0));
  at_edges<u8>(host, device, page);
  at_edges<u16>(host, device, page);
  at_edges<float>(host, device, page);
  at_edges<u64>(host, device, page);
  CK(cudaHostUnregister(host));
  munmap(area, 3 * page);

  Buf<u32> data(mixed(41)), d(40);
  increment<<<1, 64>>>(data.p, 0, 41);
  vector<const u32*> pointers(40);
  for (u32 t = 0; t < 40; t++) pointers[t] = t % 3 ? data.p + t + 1 : nullptr;
  Buf<const u32*> dpointers(pointers);
  optional<<<1, 40>>>(dpointers.p, nullptr, nullptr, 39, d.p);
  auto out = d.get();
  for (u32 t = 0; t < 40; t++) EQ(out[t], t % 3 ? mix(t + 1) + t + 2 : 9, t);
}

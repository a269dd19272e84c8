// REQUIRES: nvcc
// RUN: %cuda_program --targets=native && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// 2D texture objects with point and linear filtering in the four address modes, normalised reads of bytes, and
// tex1Dfetch. Coordinates are odd eighths of a texel: weights fit the 8 fraction bits and none is on an edge.
#include "check.h"
const int W = 8, H = 4, NX = 96, NY = 48;  // samples reach one texture size beyond each side

__host__ __device__ float coordinate(int i, int size) { return (2 * i + 1) / 8.f - size; }
__global__ void sample(cudaTextureObject_t tex, float scale_x, float scale_y, float* out) {
  out[blockIdx.x * NX + threadIdx.x] = tex2D<float>(tex, coordinate(threadIdx.x, W) * scale_x, coordinate(blockIdx.x, H) * scale_y);
}
__global__ void fetch(cudaTextureObject_t bytes, cudaTextureObject_t pairs, float4* unit, int2* whole) {
  unit[threadIdx.x] = tex1Dfetch<float4>(bytes, threadIdx.x);
  whole[threadIdx.x] = tex1Dfetch<int2>(pairs, 63 - threadIdx.x);
}

static int address(int i, int size, cudaTextureAddressMode mode) {  // -1 stands for the border
  int m = (i % (2 * size) + 2 * size) % (2 * size);
  if (mode == cudaAddressModeWrap) return m % size;
  if (mode == cudaAddressModeMirror) return m < size ? m : 2 * size - 1 - m;
  if (mode == cudaAddressModeClamp) return std::clamp(i, 0, size - 1);
  return i >= 0 && i < size ? i : -1;
}

static void run(cudaArray_t array, const float* texels, cudaTextureAddressMode mx, cudaTextureAddressMode my, bool normalised, bool linear) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  cudaTextureDesc desc = {};
  desc.addressMode[0] = mx;
  desc.addressMode[1] = my;
  desc.filterMode = linear ? cudaFilterModeLinear : cudaFilterModePoint;
  desc.normalizedCoords = normalised;
  cudaTextureObject_t tex;
  CK(cudaCreateTextureObject(&tex, &resource, &desc, nullptr));
  Buf<float> d(NX * NY);
  sample<<<NY, NX>>>(tex, normalised ? 1.f / W : 1, normalised ? 1.f / H : 1, d.p);
  auto out = d.get();
  CK(cudaDestroyTextureObject(tex));
  auto texel = [&](int i, int j) { i = address(i, W, mx), j = address(j, H, my); return i < 0 || j < 0 ? 0 : texels[j * W + i]; };
  for (int s = 0; s < NX * NY; s++) {
    float x = coordinate(s % NX, W) - (linear ? 0.5f : 0), y = coordinate(s / NX, H) - (linear ? 0.5f : 0);
    int i = floorf(x), j = floorf(y);
    float p = linear ? x - i : 0, q = linear ? y - j : 0;
    float want = (1 - p) * (1 - q) * texel(i, j) + p * (1 - q) * texel(i + 1, j) + (1 - p) * q * texel(i, j + 1) + p * q * texel(i + 1, j + 1);
    if (!(fabsf(out[s] - want) <= 1e-3f)) FAIL("modes %d %d, normalised %d, linear %d, sample %d: got %g, want %g", mx, my, normalised, linear, s, out[s], want);
  }
}

static cudaTextureObject_t over_memory(void* p, size_t size, cudaChannelFormatDesc format, cudaTextureReadMode mode) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear.devPtr = p;
  resource.res.linear.desc = format;
  resource.res.linear.sizeInBytes = size;
  cudaTextureDesc desc = {};
  desc.readMode = mode;
  cudaTextureObject_t tex;
  CK(cudaCreateTextureObject(&tex, &resource, &desc, nullptr));
  return tex;
}

static void test() {
  float texels[W * H];
  for (int i = 0; i < W * H; i++) texels[i] = 1 + i * 13 % 32;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  CK(cudaMallocArray(&array, &format, W, H));
  CK(cudaMemcpy2DToArray(array, 0, 0, texels, W * sizeof(float), W * sizeof(float), H, cudaMemcpyHostToDevice));
  for (bool linear : {false, true}) {
    for (auto mode : {cudaAddressModeClamp, cudaAddressModeBorder}) run(array, texels, mode, mode, false, linear);
    for (auto mode : {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) run(array, texels, mode, mode, true, linear);
    run(array, texels, cudaAddressModeWrap, cudaAddressModeClamp, true, linear);
  }
  CK(cudaFreeArray(array));

  vector<u8> bytes(256);
  for (int i = 0; i < 256; i++) bytes[i] = i;
  Buf<u8> dbytes(bytes);
  Buf<u32> dwords(mixed(128));
  Buf<float4> dunit(64);
  Buf<int2> dwhole(64);
  auto tex_bytes = over_memory(dbytes.p, 256, cudaCreateChannelDesc<uchar4>(), cudaReadModeNormalizedFloat);
  auto tex_pairs = over_memory(dwords.p, 512, cudaCreateChannelDesc<int2>(), cudaReadModeElementType);
  fetch<<<1, 64>>>(tex_bytes, tex_pairs, dunit.p, dwhole.p);
  auto unit = dunit.get();
  auto whole = dwhole.get();
  CK(cudaDestroyTextureObject(tex_bytes));
  CK(cudaDestroyTextureObject(tex_pairs));
  for (int t = 0; t < 64; t++) {
    const float got[4] = {unit[t].x, unit[t].y, unit[t].z, unit[t].w};
    for (int k = 0; k < 4; k++)
      if (!(fabsf(got[k] - (4 * t + k) / 255.f) <= 1e-5f)) FAIL("byte %d read as %g", 4 * t + k, got[k]);
    EQ(whole[t].x, mix(2 * (63 - t)), t);
    EQ(whole[t].y, mix(2 * (63 - t) + 1), t);
  }
}

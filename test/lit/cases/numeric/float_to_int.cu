// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// PTX cvt from f32 and f64 to integers in four rounding modes: results clamp to the range, and NaN gives 0
// for f32 to at most 32 bits, else the top bit alone. Also rounding to whole floats and .sat.
#include "check.h"
struct Out { u64 n[10]; float f; double d; };

#define CVT(slot, type, reg, op, from, x) { type r; asm("cvt." op " %0, %1;" : "=" reg(r) : from(x)); o.n[slot] = r; }
#define CONVERT(out, m) { Out& o = out; \
  CVT(0, u32, "r", m ".s32.f32", "f", f) CVT(1, u32, "r", m ".u32.f32", "f", f) \
  CVT(2, u64, "l", m ".s64.f32", "f", f) CVT(3, u64, "l", m ".u64.f32", "f", f) \
  CVT(4, u16, "h", m ".s16.f32", "f", f) CVT(5, u16, "h", m ".u16.f32", "f", f) \
  CVT(6, u32, "r", m ".s32.f64", "d", d) CVT(7, u32, "r", m ".u32.f64", "d", d) \
  CVT(8, u64, "l", m ".s64.f64", "d", d) CVT(9, u64, "l", m ".u64.f64", "d", d) \
  asm("cvt." m ".f32.f32 %0, %1;" : "=f"(o.f) : "f"(f)); asm("cvt." m ".f64.f64 %0, %1;" : "=d"(o.d) : "d"(d)); }

__global__ void kernel(const float* fs, const double* ds, Out* out, float* unit) {
  u32 i = threadIdx.x;
  float f = fs[i];
  double d = ds[i];
  CONVERT(out[4 * i], "rni") CONVERT(out[4 * i + 1], "rzi") CONVERT(out[4 * i + 2], "rmi") CONVERT(out[4 * i + 3], "rpi")
  unit[i] = __saturatef(f);
}

__global__ void narrow(const int* in, int4* out) {
  int x = in[threadIdx.x];
  int4& o = out[threadIdx.x];
  asm("cvt.sat.s8.s32 %0, %1;" : "=r"(o.x) : "r"(x));
  asm("cvt.sat.u8.s32 %0, %1;" : "=r"(o.y) : "r"(x));
  asm("cvt.sat.u32.s32 %0, %1;" : "=r"(o.z) : "r"(x));
  asm("cvt.sat.s32.u32 %0, %1;" : "=r"(o.w) : "r"(x));
}

static double whole(double x, int mode) { return mode == 0 ? nearbyint(x) : mode == 1 ? trunc(x) : mode == 2 ? floor(x) : ceil(x); }

static u64 converted(double x, int mode, int width, bool is_signed, bool from_double) {
  if (x != x) return from_double || width == 64 ? 1ull << (width - 1) : 0;
  long double top = ldexpl(1, width - is_signed), r = whole(x, mode);
  r = std::min(std::max(r, is_signed ? -top : 0), top - 1);
  return (is_signed ? (u64)(s64)r : (u64)r) & ~0ull >> (64 - width);
}

static void test() {
  vector<double> ds;
  for (double x : {0.0, 1e-42, 0.25, 0.49999997, 0.5, 0.75, 1.0, 1.5, 2.5, 32767.5, 32768.5, 65535.5, 8388607.5, 8388609.0, 2147483520.0,
                   2147483647.5, 0x1p31, 2147483648.5, 3e9, 4294967040.0, 4294967295.5, 0x1p32, 0x1p52 - 0.5, 0x1p63 - 1024, 0x1p63, 1e19,
                   0x1p64 - 2048, 0x1p64, 1e30, (double)INFINITY, (double)NAN})
    ds.push_back(x), ds.push_back(-x);
  vector<float> fs(ds.begin(), ds.end());
  const u32 n = ds.size();
  Buf<float> dfs(fs), dunit(n);
  Buf<double> dds(ds);
  Buf<Out> dout(4 * n);
  kernel<<<1, n>>>(dfs.p, dds.p, dout.p, dunit.p);
  auto out = dout.get();
  auto unit = dunit.get();
  const int width[10] = {32, 32, 64, 64, 16, 16, 32, 32, 64, 64};
  for (u32 i = 0; i < n; i++) {
    for (int m = 0; m < 4; m++) {
      const Out& o = out[4 * i + m];
      for (int k = 0; k < 10; k++) EQ(o.n[k], converted(k < 6 ? fs[i] : ds[i], m, width[k], k % 2 == 0, k >= 6), i * 1000 + m * 100 + k);
      EQ(o.f, whole(fs[i], m), i * 10 + m);
      EQ(o.d, whole(ds[i], m), i * 10 + m);
    }
    EQ(fabsf(unit[i]), fs[i] > 1 ? 1 : fs[i] > 0 ? fs[i] : 0, i);  // the sign of a zero is left open
  }
  const vector<int> ints = {0, 1, -1, 127, 128, -128, -129, 255, 256, 70000, 0x7FFFFFFF, -0x7FFFFFFF - 1};
  Buf<int> dints(ints);
  Buf<int4> dnarrow(ints.size());
  narrow<<<1, ints.size()>>>(dints.p, dnarrow.p);
  auto sat = dnarrow.get();
  for (size_t i = 0; i < ints.size(); i++) {
    EQ(sat[i].x, std::clamp(ints[i], -128, 127), i);
    EQ(sat[i].y, std::clamp(ints[i], 0, 255), i);
    EQ(sat[i].z, std::max(ints[i], 0), i);
    EQ(sat[i].w, ints[i] < 0 ? 0x7FFFFFFF : ints[i], i);
  }
}

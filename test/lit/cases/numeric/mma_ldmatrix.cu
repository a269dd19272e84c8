// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// cp.async (with zero fill) into shared memory, ldmatrix plain and transposed, and mma.sync m16n8k16 (f16)
// and m16n8k32 (s8), with each register checked against the layouts in the PTX ISA.
#include "check.h"
#include <cuda_fp16.h>
struct Lane { u32 a[4], b[2]; float d[4]; int e[4]; };

// a is 16x16 and b is 16x8, both by rows. The second half of b's last row is filled with zeros.
__global__ void kernel(const half* a, const half* b, const u32* a8, const u32* b8, Lane* out) {
  __shared__ __align__(16) half sa[16 * 16], sb[16 * 8];
  u32 lane = threadIdx.x, group = lane / 4, member = lane % 4;
  u32 base_a = __cvta_generic_to_shared(sa), base_b = __cvta_generic_to_shared(sb);
  if (lane < 16) reinterpret_cast<uint4*>(sb)[lane] = make_uint4(FULL, FULL, FULL, FULL);
  __syncwarp();
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(base_a + 16 * lane), "l"(__cvta_generic_to_global(a + 8 * lane)) : "memory");
  asm volatile("cp.async.commit_group;" ::: "memory");
  asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(base_b + 8 * lane), "l"(__cvta_generic_to_global(b + 4 * lane)),
               "r"(lane == 31 ? 0 : 8) : "memory");
  asm volatile("cp.async.commit_group;\ncp.async.wait_group 1;" ::: "memory");
  __syncwarp();
  Lane r;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r.a[0]), "=r"(r.a[1]), "=r"(r.a[2]), "=r"(r.a[3]) : "r"(base_a + lane % 16 * 32 + lane / 16 * 16) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncwarp();
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];" : "=r"(r.b[0]), "=r"(r.b[1]) : "r"(base_b + lane % 16 * 16) : "memory");
  for (int i = 0; i < 4; i++) r.d[i] = lane * 4 + i + 0.5f, r.e[i] = lane * 4 + i;
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(r.d[0]), "+f"(r.d[1]), "+f"(r.d[2]), "+f"(r.d[3]) : "r"(r.a[0]), "r"(r.a[1]), "r"(r.a[2]), "r"(r.a[3]), "r"(r.b[0]), "r"(r.b[1]));
  // a8 is 16x32 bytes by rows, b8 is 32x8 bytes by columns: 8 words to a row or column.
  const u32 *row = a8 + group * 8 + member, *col = b8 + group * 8 + member;
  asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+r"(r.e[0]), "+r"(r.e[1]), "+r"(r.e[2]), "+r"(r.e[3]) : "r"(row[0]), "r"(row[64]), "r"(row[4]), "r"(row[68]), "r"(col[0]), "r"(col[4]));
  out[lane] = r;
}

static void test() {
  vector<half> a(256), b(128);
  for (u32 i = 0; i < 256; i++) a[i] = (float)(mix(i) % 31) - 15;
  for (u32 i = 0; i < 128; i++) b[i] = (float)(mix(i + 256) % 15) + 1;
  auto a8 = mixed(128, 1000), b8 = mixed(64, 2000);
  Buf<half> da(a), db(b);
  Buf<u32> da8(a8), db8(b8);
  Buf<Lane> d(32);
  kernel<<<1, 32>>>(da.p, db.p, da8.p, db8.p, d.p);
  auto out = d.get();
  for (u32 i = 124; i < 128; i++) b[i] = 0.f;
  auto pair = [](half low, half high) { return bits<u16>(low) | (u32)bits<u16>(high) << 16; };
  for (u32 lane = 0; lane < 32; lane++) {
    u32 group = lane / 4, two = lane % 4 * 2;
    for (u32 i = 0; i < 4; i++) {
      u32 first = (group + i % 2 * 8) * 16 + two + i / 2 * 8, row = group + i / 2 * 8, col = two + i % 2;
      EQ(out[lane].a[i], pair(a[first], a[first + 1]), lane * 10 + i);
      if (i < 2) EQ(out[lane].b[i], pair(b[(two + 8 * i) * 8 + group], b[(two + 8 * i + 1) * 8 + group]), lane * 10 + i);
      float sum = lane * 4 + i + 0.5f;
      int whole = lane * 4 + i;
      for (u32 k = 0; k < 16; k++) sum += (float)a[row * 16 + k] * (float)b[k * 8 + col];
      for (u32 k = 0; k < 32; k++) whole += ((signed char*)a8.data())[row * 32 + k] * ((signed char*)b8.data())[col * 32 + k];
      EQ(out[lane].d[i], sum, lane * 10 + i);
      EQ(out[lane].e[i], whole, lane * 10 + i);
    }
  }
}

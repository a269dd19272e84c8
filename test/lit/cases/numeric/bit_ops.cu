// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// bfe, bfi (fields that are empty or run past the top), prmt in all modes, lop3, dp4a/dp2a, bit counts,
// 24-bit products and packed-byte intrinsics against bit-by-bit host code.
#include "check.h"
const u32 N = 2048, K = 36;
struct In { u32 a, b, c, pos, len; u64 x, y; };
#define OP3(slot, op, p, q, r) { u32 d; asm(op : "=r"(d) : "r"(p), "r"(q), "r"(r)); o[slot] = d; }
#define ABC(slot, op) OP3(slot, op " %0, %1, %2, %3;", v.a, v.b, v.c)
#define LOP3(slot, table) OP3(slot, "lop3.b32 %0, %1, %2, %3, " #table ";", v.a, v.b, v.c)

__global__ void kernel(const In* in, u64* out) {
  u32 i = blockIdx.x * blockDim.x + threadIdx.x, r;
  In v = in[i];
  u64* o = out + i * K;
  OP3(0, "bfe.u32 %0, %1, %2, %3;", v.a, v.pos, v.len)
  OP3(1, "bfe.s32 %0, %1, %2, %3;", v.a, v.pos, v.len)
  asm("bfe.u64 %0, %1, %2, %3;" : "=l"(o[2]) : "l"(v.x), "r"(v.pos), "r"(v.len));
  asm("bfe.s64 %0, %1, %2, %3;" : "=l"(o[3]) : "l"(v.x), "r"(v.pos), "r"(v.len));
  asm("bfi.b32 %0, %1, %2, %3, %4;" : "=r"(r) : "r"(v.a), "r"(v.b), "r"(v.pos), "r"(v.len));
  o[4] = r;
  asm("bfi.b64 %0, %1, %2, %3, %4;" : "=l"(o[5]) : "l"(v.x), "l"(v.y), "r"(v.pos), "r"(v.len));
  ABC(6, "prmt.b32") ABC(7, "prmt.b32.f4e") ABC(8, "prmt.b32.b4e") ABC(9, "prmt.b32.rc8")
  ABC(10, "prmt.b32.ecl") ABC(11, "prmt.b32.ecr") ABC(12, "prmt.b32.rc16")
  LOP3(13, 0x96) LOP3(14, 0xCA) LOP3(15, 0x1B)
  ABC(16, "dp4a.u32.u32") ABC(17, "dp4a.u32.s32") ABC(18, "dp4a.s32.u32") ABC(19, "dp4a.s32.s32")
  ABC(20, "dp2a.lo.s32.s32") ABC(21, "dp2a.hi.u32.u32")
  o[22] = __clz(v.a); o[23] = __clzll(v.x); o[24] = __popcll(v.x); o[25] = __ffsll(v.x); o[26] = __brev(v.a);
  asm("bfind.s32 %0, %1;" : "=r"(r) : "r"(v.a));
  o[27] = r;
  asm("bfind.shiftamt.u64 %0, %1;" : "=r"(r) : "l"(v.x));
  o[28] = r;
  o[29] = (u32)__mul24(v.a, v.b); o[30] = __umul24(v.a, v.b); o[31] = __sad(v.a, v.b, v.c); o[32] = (u32)__mulhi(v.a, v.b);
  o[33] = __vaddus4(v.a, v.b); o[34] = __vabsdiffu4(v.a, v.b); o[35] = __vcmpgts4(v.a, v.b);
}

static u64 extract(u64 x, u32 pos, u32 len, u32 width, bool is_signed) {
  u64 fill = is_signed && len ? x >> std::min(pos + len - 1, width - 1) & 1 : 0, r = 0;
  for (u32 i = 0; i < width; i++) r |= (i < len && pos + i < width ? x >> (pos + i) & 1 : fill) << i;
  return r;
}
static u64 insert(u64 field, u64 into, u32 pos, u32 len, u32 width) {
  for (u32 i = 0; i < len && pos + i < width; i++) into = (into & ~(1ull << (pos + i))) | (field >> i & 1) << (pos + i);
  return into;
}
static u32 permute(u32 a, u32 b, u32 selector) {
  u32 r = 0;
  for (int i = 0; i < 4; i++, selector >>= 4) {
    u32 byte = ((u64)b << 32 | a) >> (selector & 7) * 8 & 255;
    r |= (selector & 8 ? byte / 128 * 255 : byte) << 8 * i;
  }
  return r;
}
static int byte_of(u32 x, int i, bool is_signed) { return is_signed ? (int)(signed char)(x >> 8 * i) : (int)(u8)(x >> 8 * i); }
static int top_bit(u64 x) { int i = -1; for (; x; x >>= 1) i++; return i; }

static void test() {
  const u32 edges[] = {0, 1, 7, 8, 16, 31, 32, 33, 40, 63, 64, 65, 200, 255}, special[] = {0, FULL, 0x80000000, 1};
  const u32 modes[6][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123}, {0x0000, 0x1111, 0x2222, 0x3333},
                           {0x3210, 0x3211, 0x3222, 0x3333}, {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  vector<In> in(N);
  for (u32 i = 0; i < N; i++) {
    in[i] = {mix(i), mix(i + N), mix(i + 2 * N), i < 980 ? edges[i % 14] : mix(i) % 64, i < 980 ? edges[i / 14 % 14] : i % 40, mix64(i + 3 * N), mix64(i + 4 * N)};
    if (i % 5 == 0) in[i].a >>= i % 32, in[i].x = in[i].x >> i % 64 << i % 37;
    if (i % 33 == 0) in[i].a = special[i % 4], in[i].x = (s64)(int)special[i % 4];
  }
  Buf<In> din(in);
  Buf<u64> d(N * K);
  kernel<<<N / 128, 128>>>(din.p, d.p);
  auto out = d.get();
  for (u32 i = 0; i < N; i++) {
    const In v = in[i];
    u64 w[K] = {extract(v.a, v.pos, v.len, 32, false), extract(v.a, v.pos, v.len, 32, true), extract(v.x, v.pos, v.len, 64, false),
                extract(v.x, v.pos, v.len, 64, true), insert(v.a, v.b, v.pos, v.len, 32), insert(v.x, v.y, v.pos, v.len, 64), permute(v.a, v.b, v.c)};
    for (int m = 0; m < 6; m++) w[7 + m] = permute(v.a, v.b, modes[m][v.c & 3]);
    const u32 tables[] = {0x96, 0xCA, 0x1B};
    for (int bit = 0; bit < 32; bit++) {
      for (int m = 0; m < 3; m++) w[13 + m] |= (u64)(tables[m] >> ((v.a >> bit & 1) * 4 + (v.b >> bit & 1) * 2 + (v.c >> bit & 1)) & 1) << bit;
      w[26] |= (u64)(v.a >> bit & 1) << (31 - bit);
    }
    for (int m = 0; m < 4; m++) {
      u32 sum = v.c;
      for (int j = 0; j < 4; j++) sum += byte_of(v.a, j, m & 2) * byte_of(v.b, j, m & 1);
      w[16 + m] = sum;
    }
    w[20] = (u32)(v.c + (short)v.a * byte_of(v.b, 0, true) + (short)(v.a >> 16) * byte_of(v.b, 1, true));
    w[21] = (u32)(v.c + (v.a & 0xFFFF) * byte_of(v.b, 2, false) + (v.a >> 16) * byte_of(v.b, 3, false));
    w[22] = 31 - top_bit(v.a);
    w[23] = 63 - top_bit(v.x);
    for (u64 x = v.x; x; x >>= 1) w[24] += x & 1;
    w[25] = top_bit(v.x & (0 - v.x)) + 1;
    w[27] = (u32)top_bit((int)v.a < 0 ? ~v.a : v.a);
    w[28] = v.x ? 63 - top_bit(v.x) : FULL;
    w[29] = (u32)extract(v.a, 0, 24, 32, true) * (u32)extract(v.b, 0, 24, 32, true);
    w[30] = (v.a & 0xFFFFFF) * (v.b & 0xFFFFFF);
    w[31] = (u32)(llabs((s64)(int)v.a - (int)v.b) + v.c);
    w[32] = (u32)((s64)(int)v.a * (int)v.b >> 32);
    for (int j = 0; j < 4; j++) {
      int p = byte_of(v.a, j, false), q = byte_of(v.b, j, false);
      w[33] |= (u64)std::min(p + q, 255) << 8 * j;
      w[34] |= (u64)abs(p - q) << 8 * j;
      w[35] |= (u64)(byte_of(v.a, j, true) > byte_of(v.b, j, true) ? 255 : 0) << 8 * j;
    }
    for (u32 k = 0; k < K; k++) EQ(out[i * K + k], w[k], i * 100 + k);
  }
}

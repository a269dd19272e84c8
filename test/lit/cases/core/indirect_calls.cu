// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// Function pointers that differ by lane, one that travels through the host, and virtual calls (with a
// second base class) on objects that an earlier kernel built.
#include "check.h"
#include <new>
const int T = 50;
typedef double (*Op)(double, int, short);
__device__ double scale(double x, int n, short k) { return x * n + k; }
__device__ double shift(double x, int n, short k) { return x - n * k; }
__device__ double where(double x, int n, short k) { return x + threadIdx.x * 100 + n - k; }
__device__ Op ops[4] = {scale, shift, where, nullptr};

struct Shape { __device__ virtual int area(int zoom) const = 0; __device__ virtual int sides() const { return 4; } };
struct Label { int id; __device__ virtual int2 label() const { return make_int2(id, -1); } };
struct Square : Shape {
  int a;
  __device__ Square(int a) : a(a) {}
  __device__ int area(int zoom) const override { return a * a * zoom; }
};
struct Wedge : Shape, Label {
  int h;
  __device__ Wedge(int h) : h(h) { id = 7 * h; }
  __device__ int area(int zoom) const override { return h + zoom; }
  __device__ int sides() const override { return 3; }
  __device__ int2 label() const override { return make_int2(id, h); }
};
struct Slot { alignas(8) char storage[48]; Shape* shape; Label* label; };

__global__ void call(double* out, Op passed) {
  int t = threadIdx.x;
  Op op = ops[t % 4];
  out[2 * t] = op ? op(t * 0.5, t + 1, -3) : -1;
  out[2 * t + 1] = passed(1.5, t, 2);
}
__global__ void build(Slot* slots) {
  int t = threadIdx.x;
  Slot& s = slots[t];
  if (t % 3) { s.shape = new (s.storage) Square(t); s.label = nullptr; }
  else { Wedge* w = new (s.storage) Wedge(t); s.shape = w; s.label = w; }
}
__global__ void use(const Slot* slots, int4* out) {
  const Slot& s = slots[T - 1 - threadIdx.x];
  int2 label = s.label ? s.label->label() : make_int2(0, 0);
  out[threadIdx.x] = make_int4(s.shape->area(threadIdx.x), s.shape->sides(), label.x, label.y);
}

static void test() {
  Op second = nullptr;
  CK(cudaMemcpyFromSymbol(&second, ops, sizeof second, sizeof second));
  Buf<double> dcalls(2 * T);
  Buf<Slot> slots(T);
  Buf<int4> dshapes(T);
  call<<<1, T>>>(dcalls.p, second);
  build<<<1, T>>>(slots.p);
  use<<<1, T>>>(slots.p, dshapes.p);
  auto calls = dcalls.get();
  auto shapes = dshapes.get();
  for (int t = 0; t < T; t++) {
    const double x = t * 0.5, want[4] = {x * (t + 1) - 3, x + 3 * (t + 1), x + 101 * t + 4, -1};
    EQ(calls[2 * t], want[t % 4], t);
    EQ(calls[2 * t + 1], 1.5 - 2 * t, t);
    int u = T - 1 - t;
    EQ(shapes[t].x, u % 3 ? u * u * t : u + t, t);
    EQ(shapes[t].y, u % 3 ? 4 : 3, t);
    EQ(shapes[t].z, u % 3 ? 0 : 7 * u, t);
    EQ(shapes[t].w, u % 3 ? 0 : u, t);
  }
}

// Common patterns get the code that is meant for them. That it is right is for the random kernels to show.
// REQUIRES: nvcc
// RUN: nvcc -ptx %s -o %t.ptx
// RUN: ptx2obj %t.ptx --targets=x86-64-v3 --emit=llvm -o %t.ll
// DEFINE: %{kernel} =
// DEFINE: %{form} = [0-9]+x1
// DEFINE: %{check} = llvm-extract -S --rfunc='^ptx\.%{kernel}\.%{form}\.block$' %t.ll -o - \
// DEFINE:     | FileCheck %s --check-prefix=%{kernel}

// REDEFINE: %{kernel} = blended
// RUN: %{check} --implicit-check-not='call {{.*}}@ocelot.{{helper|routine}}'
// blended: shufflevector <8 x i32> {{.*}} <i32 7, i32 6, i32 5,
// blended: select <8 x i1>
extern "C" __global__ void blended(int limit) {
  extern __shared__ int cells[];
  int t = threadIdx.x, mirrored = cells[1000 - t];
  if (mirrored < limit) cells[t] = mirrored;
}

// The same gang of the fourth block from here reads 4 * 64 floats further on.
// REDEFINE: %{kernel} = prefetched
// RUN: %{check}
// prefetched: [[AHEAD:%.+]] = getelementptr i8, ptr {{.*}}, i64 1024
// prefetched: @llvm.prefetch.p0(ptr [[AHEAD]],
extern "C" __global__ void prefetched(float *data) {
  data[blockIdx.x * 64ULL + threadIdx.x] *= 3;
}

// With a warp for each row, the next block's rows are 4 * 1024 floats further on, which is far enough.
// REDEFINE: %{kernel} = next_rows
// RUN: %{check}
// next_rows: [[AHEAD:%.+]] = getelementptr i8, ptr {{.*}}, i64 16384
// next_rows: @llvm.prefetch.p0(ptr [[AHEAD]],
extern "C" __global__ void next_rows(float *data, int n) {
  float *row = data + (blockIdx.x * 4ULL + threadIdx.x / 32) * 1024;
#pragma unroll 1
  for (int i = threadIdx.x % 32; i < n; i += 128) row[i] *= 3;
}

// The lanes of a flattened grid mostly share their row, so scalar code divides.
// REDEFINE: %{kernel} = flattened
// RUN: %{check}
// flattened: sdiv i32
extern "C" __global__ void flattened(float *data, int width, int pitch) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i / width * pitch + i % width] *= 3;
}

// Each lane loads four steps of its row at once, in a gang of 16.
// REDEFINE: %{kernel} = rows
// RUN: %{check}
// rows-COUNT-16: load <4 x float>
extern "C" __global__ void rows(int n, const float *a, const float *x, float *y) {
  float sum = 0;
  for (int j = 0; j < n; j++) sum += a[(int)threadIdx.x * n + j] * x[j];
  y[threadIdx.x] = sum;
}

// REDEFINE: %{kernel} = grouped
// RUN: %{check}
// grouped: next_group
extern "C" __global__ void grouped(int n, const float *a, float *y) {
  float sum = 0;
  for (int j = threadIdx.x; j < n; j += 256) sum += a[j];
  y[threadIdx.x] = sum;
}

// A tile would save it nothing.
// REDEFINE: %{kernel} = straggling
// REDEFINE: %{form} = rows
// RUN: %{check}
// REDEFINE: %{form} = [0-9]+x1
// straggling: @llvm.ctpop.i32
// straggling: scalarized
extern "C" __global__ void straggling(int n, const int *table, int *keys) {
  int key = keys[threadIdx.x], low = 0;
  for (int high = n; low < high;) {
    int middle = (low + high) / 2;
    if (table[middle] < key) low = middle + 1;
    else high = middle;
  }
  keys[threadIdx.x] = low;
}

// The ids are counted, so nothing steps through the table of gangs, whose entries have 20 bytes.
// REDEFINE: %{kernel} = alone
// RUN: %{check} --implicit-check-not='mul {{.*}}, 20'
// alone: .1x1.block
// alone-COUNT-2: call void @llvm.prefetch
extern "C" __global__ void alone(const int *starts, const int *columns, const float *values, const float *x, float *y) {
  float sum = 0;
  for (int j = starts[threadIdx.x], end = starts[threadIdx.x + 1]; j < end; j++) sum += values[j] * x[columns[j]];
  y[threadIdx.x] = sum;
}

// Shuffles by constant distances stay in registers, so nothing goes through a gather's volatile indices.
// REDEFINE: %{kernel} = permuted
// RUN: %{check} --implicit-check-not=volatile --implicit-check-not=ocelot.routine.gather
// permuted: shufflevector <8 x
extern "C" __global__ void permuted(float *data) {
  float value = data[threadIdx.x];
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
  for (int distance = 1; distance < 8; distance *= 2) value += __shfl_up_sync(~0u, value, distance, 8);
  value += __shfl_xor_sync(~0u, value, 5) + __shfl_sync(~0u, value, 3, 16);
  data[threadIdx.x] = value;
}

// So do those of a loop that starts from warpSize, and then the lanes add to the total in one step.
// REDEFINE: %{kernel} = summed
// RUN: %{check} --implicit-check-not=volatile --implicit-check-not=atomicrmw
// summed: cmpxchg
extern "C" __global__ void summed(const float *data, float *total) {
  float value = data[threadIdx.x];
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  atomicAdd(total, value);
}

// With AVX-512 a gang is two warps, unless they would go different ways.
// RUN: ptx2obj %t.ptx --targets=x86-64-v4 --remarks -o %t.o 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: doubled {{.*}} gangs are 64x1, 32x1, rows
// WIDE: by_warps {{.*}} width=32:
extern "C" __global__ void doubled(const float *x, float *y) { y[threadIdx.x] = expf(x[threadIdx.x]); }
extern "C" __global__ void by_warps(int n, const int *starts, const float *x, float *y) {
  float sum = 0;
  for (int i = starts[threadIdx.x / 32]; i < n; i++) sum += x[i];
  y[threadIdx.x] = sum;
}

// Loops of uneven length run thread by thread, unless a test of the data keeps most threads out.
// WIDE: all_rows {{.*}} width=1:
// WIDE: frontier {{.*}} width=64:
// They stay in step if one thread may read what another writes.
// WIDE: in_place {{.*}} width=32:
static __device__ void visit(int level, const int *starts, const int *edges, const int *levels, int *next) {
  int last = 0;
  for (int e = starts[threadIdx.x]; e < starts[threadIdx.x + 1]; e++)
    if (levels[edges[e]] == level) last = edges[e];
  next[threadIdx.x] = last;
}
extern "C" __global__ void all_rows(int level, const int *starts, const int *edges, int *levels, int *next) {
  visit(level, starts, edges, levels, next);
}
extern "C" __global__ void frontier(int level, const int *starts, const int *edges, int *levels, int *next) {
  if (levels[threadIdx.x] == level) visit(level, starts, edges, levels, next);
}
extern "C" __global__ void in_place(int level, const int *starts, const int *edges, int *levels) {
  visit(level, starts, edges, levels, levels);
}

// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip
// A graph captured from two streams: nothing runs during capture, arguments are frozen but memory is read at
// each launch, the executable outlives its graph, and synchronising a capturing stream spoils the capture.
#include "check.h"
const u32 N = 50;

__global__ void affine(const u32* in, u32* out, u32 k) { out[threadIdx.x] = in[threadIdx.x] * k + 1; }
__global__ void join(const u32* a, const u32* b, u32* sum) { sum[threadIdx.x] += a[threadIdx.x] ^ b[threadIdx.x]; }
struct Log { const u32* result; vector<u32> firsts; };
static void CUDART_CB note(void* p) { Log* log = (Log*)p; log->firsts.push_back(log->result[0]); }

static void test() {
  const size_t SIZE = N * sizeof(u32);
  Buf<u32> in(N), left(N), right(N), sum(N);
  u32 *source, *result;
  cudaStream_t s, side;
  cudaEvent_t forked, joined;
  CK(cudaMallocHost(&source, SIZE));
  CK(cudaMallocHost(&result, SIZE));
  memset(source, 0, SIZE);
  memset(result, 0xCD, SIZE);
  CK(cudaStreamCreate(&s));
  CK(cudaStreamCreate(&side));
  CK(cudaEventCreate(&forked));
  CK(cudaEventCreate(&joined));
  Log log = {result, {}};
  auto status = [](cudaStream_t stream) { cudaStreamCaptureStatus c; CK(cudaStreamIsCapturing(stream, &c)); return (int)c; };

  cudaGraph_t graph;
  CK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  CK(cudaMemcpyAsync(in.p, source, SIZE, cudaMemcpyHostToDevice, s));
  CK(cudaMemsetAsync(sum.p, 1, SIZE, s));
  CK(cudaEventRecord(forked, s));
  EQ(status(side), cudaStreamCaptureStatusNone, 0);
  CK(cudaStreamWaitEvent(side, forked));
  EQ(status(side), cudaStreamCaptureStatusActive, 1);
  u32 k = 3;
  void* args[] = {&in.p, &left.p, &k};
  CK(cudaLaunchKernel((void*)affine, 1, N, args, 0, s));
  k = 5;
  affine<<<1, N, 0, side>>>(in.p, right.p, k);
  CK(cudaEventRecord(joined, side));
  CK(cudaStreamWaitEvent(s, joined));
  join<<<1, N, 0, s>>>(left.p, right.p, sum.p);
  CK(cudaMemcpyAsync(result, sum.p, SIZE, cudaMemcpyDeviceToHost, s));
  CK(cudaLaunchHostFunc(s, note, &log));
  CK(cudaStreamEndCapture(s, &graph));
  EQ(status(side), cudaStreamCaptureStatusNone, 2);
  size_t nodes = 0;
  CK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EQ(nodes, 7, 0);
  EQ(sum.get()[0], POISON, 0);
  EQ(right.get()[0], POISON, 0);
  EXPECT(result[0] == POISON && log.firsts.empty());

  cudaGraphExec_t exec;
  CK(cudaGraphInstantiate(&exec, graph, 0));
  CK(cudaGraphDestroy(graph));
  for (u32 pass = 0; pass < 3; pass++) {
    for (u32 i = 0; i < N; i++) source[i] = mix(pass * N + i);
    cudaStream_t stream = pass == 1 ? side : s;
    CK(cudaGraphLaunch(exec, stream));
    CK(cudaStreamSynchronize(stream));
    for (u32 i = 0; i < N; i++) EQ(result[i], 0x01010101 + ((source[i] * 3 + 1) ^ (source[i] * 5 + 1)), pass * 100 + i);
    EXPECT(log.firsts.size() == pass + 1 && log.firsts.back() == result[0]);
  }
  CK(cudaGraphExecDestroy(exec));

  CK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  CK_IS(cudaStreamSynchronize(s), cudaErrorStreamCaptureUnsupported);
  CK_IS(cudaStreamEndCapture(s, &graph), cudaErrorStreamCaptureInvalidated);
  CK_IS(cudaGetLastError(), cudaErrorStreamCaptureInvalidated);
  EQ(status(s), cudaStreamCaptureStatusNone, 3);
  SYNC();
  CK(cudaEventDestroy(forked));
  CK(cudaEventDestroy(joined));
  CK(cudaStreamDestroy(s));
  CK(cudaStreamDestroy(side));
  CK(cudaFreeHost(source));
  CK(cudaFreeHost(result));
}

// Prints how many milliseconds the driver API takes to load a PTX file and get its kernels ready for blocks of X by Y.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>

int main(int argc, char **argv) {
  CUcontext context;
  CUmodule module;
  CUgraph graph;
  if (argc != 4 || cuInit(0) || cuCtxCreate(&context, nullptr, 0, 0) || cuGraphCreate(&graph, 0)) return 1;
  const auto start = std::chrono::steady_clock::now();
  CUfunction kernels[8] = {};
  if (cuModuleLoad(&module, argv[1]) || cuModuleEnumerateFunctions(kernels, 7, module)) return 1;
  // A graph's node has its kernel compiled, and runs nothing.
  for (CUfunction *kernel = kernels; *kernel; kernel++) {
    long zero = 0;
    void *arguments[] = {&zero, &zero, &zero, &zero};
    CUDA_KERNEL_NODE_PARAMS params = {*kernel, 1, 1, 1, unsigned(atoi(argv[2])), unsigned(atoi(argv[3])), 1, 0, arguments};
    CUgraphNode node;
    if (cuGraphAddKernelNode(&node, graph, nullptr, 0, &params)) return 1;
  }
  printf("%f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}

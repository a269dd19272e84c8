// Prints how many milliseconds the driver API takes to load a PTX file.
#include <chrono>
#include <cstdio>
#include <cuda.h>

int main(int argc, char **argv) {
  CUcontext context;
  CUmodule module;
  if (argc != 2 || cuInit(0) || cuCtxCreate(&context, nullptr, 0, 0)) return 1;
  const auto start = std::chrono::steady_clock::now();
  if (cuModuleLoad(&module, argv[1])) return 1;
  printf("%f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}

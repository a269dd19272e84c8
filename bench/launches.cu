// Prints what an empty kernel costs, and how much CPU time the workers use once there is nothing to do.
// With an argument it launches once and ends.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <thread>

__global__ void empty() {}

__global__ void busy(volatile int *counter) {
  for (int i = 0; i < 100000; i++) counter[blockIdx.x * 64] = i;
}

static double launch_us(int blocks, int threads) {
  const int launches = 2000;
  double best = 1e9;
  for (int batch = 0; batch < 20; batch++) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++) {
      empty<<<blocks, threads>>>();
      cudaDeviceSynchronize();
    }
    best = std::min(best, std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  return best / launches;
}

static double idle_ms() {
  const int blocks = 256;
  int *counter;
  cudaMalloc(&counter, blocks * 64 * sizeof *counter);
  busy<<<blocks, 1>>>(counter);
  cudaDeviceSynchronize();
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  return 1000.0 * (std::clock() - before) / CLOCKS_PER_SEC;
}

int main(int argc, char **) {
  empty<<<64, 256>>>();
  if (argc == 1) {
    std::printf("launch and synchronize, 1 thread: %.2f us\n", launch_us(1, 1));
    std::printf("launch and synchronize, 64 blocks of 256: %.2f us\n", launch_us(64, 256));
    std::printf("CPU time in the 300 ms after a kernel: %.2f ms\n", idle_ms());
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}

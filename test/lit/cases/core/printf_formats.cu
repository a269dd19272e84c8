// REQUIRES: nvcc
// RUN: %cuda_program && %run_tiers
// RUN: ocelot check -- %t
// RUN: %round_trip && %amd_images
// RUN: %cuda_debug_program && %run_tiers
// Device printf against the host's: flags, widths, sizes, arguments of mixed alignment, its return value
// (the number of arguments), and one whole line from each thread that calls it.
#include "check.h"
#define LINES(P) \
  P("plain 100%%\n"); \
  P("%d %i %u %o %x %X %c\n", -n, n, 0u - n, n, n * 1000, n * 1000, 'A' + n % 26); \
  P("[%6d] [%-6d] [%06d] [%+d] [% d] [%.4d] [%#x] [%#o]\n", n, n, -n, n, n, n, n, n); \
  P("%hd %hu %ld %lld %llu %llx\n", (short)-n, (u16)-n, -3000000000l * n, -(1ll << 40) * n, ~0ull - n, 0xABCDEF012345ull * n); \
  P("%d %f %d %d %f %d %d %d %f\n", n, x, n + 1, n + 2, x * 2, n + 3, n + 4, n + 5, (float)x); \
  P("%.2f %10.3e %E %g %G %-8.1f|%a\n", x, x * 1024, x, x, x / 1048576, -x, x); \
  P("%s|%8s|%-8s|%.2s|%c%s\n", "text", "right", "left", "cut", '>', text)

__global__ void formats(int n, double x, const char* text) { LINES(printf); }
__global__ void returns(int* out) {
  out[0] = printf("none\n");
  out[1] = printf("%d %s %f\n", 12345, "three", 1.0);
}
__global__ void many() {
  if (threadIdx.x % 3 == 1) printf("block %u thread %02u %s\n", blockIdx.x, threadIdx.x, threadIdx.x & 1 ? "odd" : "even");
}

static vector<std::string> sorted_lines(const std::string& s) {
  vector<std::string> lines;
  for (size_t at = 0, end; at < s.size(); at = end + 1) {
    end = std::min(s.find('\n', at), s.size());
    lines.push_back(s.substr(at, end - at));
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

static void test() {
  const int n = 42;
  const double x = 3.140625;
  const char text[] = "from memory";
  Buf<char> dtext(vector<char>(text, text + sizeof text));
  Buf<int> dcounts(2);
  cudaError_t status = cudaSuccess;
  std::string want, got = captured(stdout, [&] {
    formats<<<1, 1>>>(n, x, dtext.p);
    returns<<<1, 1>>>(dcounts.p);
    many<<<3, 40>>>();
    status = cudaDeviceSynchronize();
  });
  CK(status);
  char line[200];
#define APPEND(...) (snprintf(line, sizeof line, __VA_ARGS__), want += line)
  LINES(APPEND);
  want += "none\n12345 three 1.000000\n";
  bool ordered = got.compare(0, want.size(), want) == 0;
  for (u32 b = 0; b < 3; b++)
    for (u32 t = 1; t < 40; t += 3) APPEND("block %u thread %02u %s\n", b, t, t & 1 ? "odd" : "even");
  if (!ordered || sorted_lines(got) != sorted_lines(want)) FAIL("got\n%swant (block lines in any order)\n%s", got.c_str(), want.c_str());
  auto counts = dcounts.get();
  EQ(counts[0], 0, 0);
  EQ(counts[1], 3, 1);
}

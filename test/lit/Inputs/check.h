// Shared by all cases. A case defines test(); main prints "ok" and exits 0 only if no check failed.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <string>
#include <unistd.h>
#include <vector>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long s64;
using std::vector;

const u32 POISON = 0xCDCDCDCDu; // what an unwritten word of a Buf holds
const u32 FULL = 0xFFFFFFFFu;   // all lanes of a warp

static int failures; // only the main thread may call FAIL, EXPECT and EQ
#define FAIL(...)                                                                                                      \
    do {                                                                                                               \
        if (++failures <= 20) {                                                                                        \
            printf("line %d: ", __LINE__);                                                                             \
            printf(__VA_ARGS__);                                                                                       \
            puts("");                                                                                                  \
        }                                                                                                              \
    } while (0)
#define EXPECT(cond)                                                                                                   \
    do {                                                                                                               \
        if (!(cond))                                                                                                   \
            FAIL("%s is false", #cond);                                                                                \
    } while (0)
#define CK_IS(call, want)                                                                                              \
    do {                                                                                                               \
        cudaError_t e_ = (call);                                                                                       \
        if (e_ != (want)) {                                                                                            \
            printf("line %d: %s gave %d, want %d\n", __LINE__, #call, (int)e_, (int)(want));                           \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)
#define CK(call) CK_IS(call, cudaSuccess)
#define SYNC()                                                                                                         \
    do {                                                                                                               \
        CK(cudaGetLastError());                                                                                        \
        CK(cudaDeviceSynchronize());                                                                                   \
    } while (0)

// Compares bit for bit in the type of got, except that any NaN equals any NaN. `at` is only printed.
#define EQ(got, want, at) check_equal(__LINE__, #got, (s64)(at), got, want)
template <class T, class W> void check_equal(int line, const char *what, s64 at, T got, W wanted) {
    static_assert(sizeof(T) <= 8, "scalars only");
    T want = (T)wanted;
    u64 g = 0, w = 0;
    memcpy(&g, &got, sizeof got);
    memcpy(&w, &want, sizeof want);
    if (g != w && !(got != got && want != want) && ++failures <= 20)
        printf("line %d: %s at %lld: got %.17g (0x%llx), want %.17g (0x%llx)\n", line, what, at, (double)got, g,
               (double)want, w);
}

template <class To, class From> To bits(From x) {
    static_assert(sizeof(To) == sizeof(From), "sizes differ");
    To y;
    memcpy(&y, &x, sizeof y);
    return y;
}

// Cheap scrambler for test data.
__host__ __device__ inline u32 mix(u32 x) {
    x = (x + 0x3C6EF372u) * 0x9E3779B1u;
    x = (x ^ x >> 15) * 0x2C1B3C6Du;
    return x ^ x >> 13;
}
__host__ __device__ inline u64 mix64(u32 x) {
    return (u64)mix(x) << 32 | mix(~x);
}

// Device array: poisoned, or filled from a host vector.
template <class T> struct Buf {
    T *p;
    size_t n;
    explicit Buf(size_t n) : n(n) {
        CK(cudaMalloc(&p, n * sizeof(T)));
        CK(cudaMemset(p, 0xCD, n * sizeof(T)));
        SYNC();
    }
    explicit Buf(const vector<T> &h) : Buf(h.size()) {
        CK(cudaMemcpy(p, h.data(), n * sizeof(T), cudaMemcpyHostToDevice));
        SYNC();
    }
    Buf(const Buf &) = delete;
    ~Buf() {
        CK(cudaFree(p));
    }
    vector<T> get() const { // waits for all launches and checks them
        vector<T> h(n);
        SYNC();
        CK(cudaMemcpy(h.data(), p, n * sizeof(T), cudaMemcpyDeviceToHost));
        return h;
    }
};

inline vector<u32> mixed(size_t n, u32 seed = 0) {
    vector<u32> v(n);
    for (size_t i = 0; i < n; i++)
        v[i] = mix(seed + (u32)i);
    return v;
}

// Returns what body() writes to stdout or stderr.
template <class F> std::string captured(FILE *stream, F body) {
    fflush(stream);
    FILE *file = tmpfile();
    int fd = fileno(stream), saved = dup(fd);
    if (!file || saved < 0 || dup2(fileno(file), fd) < 0) {
        perror("capture");
        exit(1);
    }
    body();
    fflush(stream);
    dup2(saved, fd);
    close(saved);
    rewind(file);
    std::string text;
    for (int c; (c = fgetc(file)) != EOF;)
        text += (char)c;
    fclose(file);
    return text;
}

// CUB's calls first say how much scratch memory they need.
template <class F> static void with_scratch(F call) {
    size_t size = 0;
    CK(call(nullptr, size));
    Buf<u8> scratch(size + 1);
    CK(call(scratch.p, size));
    SYNC();
}

static void test();
int main() {
    test();
    if (failures)
        printf("%d checks failed\n", failures);
    else
        puts("ok");
    return failures != 0;
}

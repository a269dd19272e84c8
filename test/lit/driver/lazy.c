// A kernel is compiled when it is first launched, for the shape of its blocks.
// REQUIRES: nvcc
// RUN: rm -rf %t.d && mkdir -p %t.d/lib %t.d/libexec/ocelot && cd %t.d && %driver_program
// DEFINE: %{run} = env XDG_CACHE_HOME=%t.d/cache OCELOT_LOG=1 timeout 120 %t
// RUN: %{run} shapes 2>&1 | FileCheck %s --check-prefix=SHAPES -DHOW=compiled --implicit-check-not=" ms"
// RUN: %{run} shapes 2>&1 | FileCheck %s --check-prefix=SHAPES -DHOW="found in the cache" --implicit-check-not=" ms"
// RUN: %{run} threads 2>&1 | FileCheck %s --check-prefix=THREADS --implicit-check-not="count for"
// RUN: %{run} large 2>&1 | grep -x ok
// RUN: env OCELOT_CACHE_SIZE=0 %{run} ahead 2>&1 | FileCheck %s --check-prefix=AHEAD --implicit-check-not="shape for"
// RUN: %{run} pointers 2>&1 | FileCheck %s --check-prefix=POINTERS --implicit-check-not=" for {{any|blocks}}"
// RUN: %{run} embedded 2>&1 | FileCheck %s --check-prefix=EMBEDDED --implicit-check-not=cannot
// RUN: env XDG_CACHE_HOME=%t.d/cache ocelot check --log -- %t shapes > probed 2>&1
// RUN: FileCheck %s --check-prefix=PROBED --implicit-check-not="shape for" < probed

// The rest has a compiler that can be held up, or made to crash.
// RUN: cp %build/lib/libocelot.so.0 lib && echo '#!/bin/sh' > jit && echo 'test -e crash && kill -KILL $$' >> jit
// RUN: echo 'touch started; while test -e hold; do sleep 0.05; done; exec %build/libexec/ocelot/ocelot-jit' >> jit
// RUN: install jit libexec/ocelot/ocelot-jit
// RUN: env LD_LIBRARY_PATH=%t.d/lib timeout 120 %t waits 2>&1 | FileCheck %s --check-prefix=WAITS
// RUN: env LD_LIBRARY_PATH=%t.d/lib timeout 120 %t spins
// RUN: env LD_LIBRARY_PATH=%t.d/lib timeout 120 %t forks
// RUN: env LD_LIBRARY_PATH=%t.d/lib TERM=xterm timeout 120 %t terminal | FileCheck %s --check-prefix=TERMINAL
#define _GNU_SOURCE
#include "driver.h"

#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAZY INPUTS "/lazy.ptx"
#define HEAD ".version 8.0\n.target sm_80\n.address_size 64\n"

static CUcontext context;
static CUmodule module;

static CUfunction function_in(CUmodule owner, const char *name) {
    CUfunction function;
    OK(cuModuleGetFunction(&function, owner, name));
    return function;
}

static CUresult launch(CUfunction function, unsigned x, unsigned y, CUdeviceptr out, CUstream stream) {
    return cuLaunchKernel(function, 1, 1, 1, x, y, 1, 0, stream, (void *[]){&out}, NULL);
}

static int result_of(CUfunction function, unsigned x, unsigned y) {
    CUdeviceptr out = zeros(1);
    OK(launch(function, x, y, out, NULL));
    return word_at(out, 0);
}

// SHAPES: lazy.ptx: [[HOW]] in {{.*}} ms
// SHAPES: shape for blocks of 64x1x1: [[HOW]] in {{.*}} ms
// SHAPES: shape: tier=vector
// SHAPES: shape for blocks of 8x4x1: [[HOW]] in {{.*}} ms
// SHAPES: shape for blocks of 5x3x1: [[HOW]] in {{.*}} ms
// SHAPES: shape for any block: [[HOW]] in {{.*}} ms
// SHAPES: ok
// PROBED: shape for any block: compiled
// PROBED: ok
static void shapes(void) {
    static const unsigned blocks[][2] = {{64, 1}, {8, 4}, {64, 1}, {5, 3}, {1, 1}, {100, 2}, {8, 4}};
    CUfunction shape = function_in(module, "shape");
    CUdeviceptr out = zeros(1);
    GIVES(launch(shape, 2000, 1, out, NULL), CUDA_ERROR_INVALID_VALUE);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        int x = blocks[i][0], y = blocks[i][1];
        EXPECT(result_of(shape, x, y) == x * y * (x + 1000 * y));
    }

    CUgraph graph;
    CUgraphNode node;
    CUgraphExec executable;
    CUDA_KERNEL_NODE_PARAMS params = {shape, 1, 1, 1, 64, 1, 1, .kernelParams = (void *[]){&out}};
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddKernelNode(&node, graph, NULL, 0, &params));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuGraphLaunch(executable, NULL));
    params.blockDimX = 5, params.blockDimY = 3;
    OK(cuGraphExecKernelNodeSetParams(executable, node, &params));
    OK(cuGraphLaunch(executable, NULL));
    EXPECT(word_at(out, 0) == 64 * 1064 + 15 * 3005);
}

// AHEAD: shape for any block: compiled
// AHEAD: loaded
// AHEAD: ok
static void ahead(void) {
    CUfunction shape = function_in(module, "shape");
    OK(cuFuncLoad(shape));
    OK(cuFuncLoad(function_in(module, "unsupported")));
    fputs("loaded\n", stderr);
    EXPECT(result_of(shape, 64, 1) == 64 * 1064 && result_of(shape, 5, 3) == 15 * 3005);
}

static void *count_once(void *unused) {
    OK(cuCtxSetCurrent(context));
    result_of(function_in(module, "count"), 1, 1);
    return unused;
}

// THREADS: count for blocks of 1x1x1: compiled
// THREADS: count for blocks of 1x1x1: found in the cache
// THREADS: ok
static void threads(void) {
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, count_once, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
    CUmodule second;
    OK(cuModuleLoad(&second, LAZY));
    EXPECT(result_of(function_in(second, "count"), 1, 1) == 1);
    OK(cuModuleUnload(second));
    EXPECT(result_of(function_in(module, "count"), 1, 1) == 5);
}

// It is outlined, and its functions are compiled in slices. Each uses a variable.
static void large(void) {
    enum { STEPS = 3500 };
    static char text[200 * STEPS];
    unsigned expected = 0;
    char *end =
        stpcpy(text, HEAD ".global .u32 step = 7;\n.entry k(.param .u64 out) { .reg .b32 %r<3>; .reg .b64 %rd1;\n"
                          "mov.u32 %r0, %tid.x;\n");
    for (int i = 0; i < STEPS; i++)
        end += sprintf(end,
                       "ld.global.u32 %%r1, [step]; mad.lo.u32 %%r0, %%r0, %%r1, %d; shr.u32 %%r2, %%r0, 9;"
                       "xor.b32 %%r0, %%r0, %%r2;\n",
                       i);
    strcpy(end, "ld.param.u64 %rd1, [out]; red.global.add.u32 [%rd1], %r0; }");
    for (unsigned thread = 0; thread < 32; thread++) {
        unsigned x = thread;
        for (int i = 0; i < STEPS; i++)
            x = x * 7 + i, x ^= x >> 9;
        expected += x;
    }
    OK(cuModuleLoadData(&module, text));
    EXPECT((unsigned)result_of(function_in(module, "k"), 32, 1) == expected);
}

/* A file of a program that nvcc has linked. Its kernels go by the addresses of their names. */
struct Wrapper {
    int magic, version;
    const char *text;
    void *unused;
};
void **__cudaRegisterFatBinary(struct Wrapper *);
void __cudaRegisterFunction(void **, const char *, const char *, const char *, int, void *, void *, void *, void *,
                            int *);

static void embed(const char *text, const char *const *names) {
    void **handle = __cudaRegisterFatBinary(&(struct Wrapper){0x466243B1, 1, text, NULL});
    for (; *names; names++)
        __cudaRegisterFunction(handle, *names, *names, *names, -1, NULL, NULL, NULL, NULL, NULL);
}

// Only the kernel that has nothing to do with the function's address is left for later.
// POINTERS: peek for blocks of 1x1x1: compiled
// POINTERS: ok
static void pointers(void) {
    static const char *const names[] = {"keep", "use", "peek", NULL};
    embed(HEAD ".global .u64 kept; .global .u32 last;\n"
               ".func (.reg .b32 %r0) seven() { mov.u32 %r0, 7; st.global.u32 [last], %r0; ret; }\n"
               ".entry keep(.param .u64 out) { .reg .b64 %rd1; mov.u64 %rd1, seven; st.global.u64 [kept], %rd1; }\n"
               ".entry use(.param .u64 out) { .reg .b64 %rd<2>; .reg .b32 %r1; ld.global.u64 %rd0, [kept];\n"
               "  form: .callprototype (.reg .b32 _) _ (); call (%r1), %rd0, (), form; add.u32 %r1, %r1, 1;\n"
               "  ld.param.u64 %rd1, [out]; st.global.u32 [%rd1], %r1; }\n"
               ".entry peek(.param .u64 out) { .reg .b64 %rd1; .reg .b32 %r1; ld.global.u32 %r1, [last];\n"
               "  ld.param.u64 %rd1, [out]; st.global.u32 [%rd1], %r1; }\n",
          names);
    result_of((CUfunction)names[0], 1, 1);
    EXPECT(result_of((CUfunction)names[1], 1, 1) == 8 && result_of((CUfunction)names[2], 1, 1) == 7);
}

static int attribute(CUfunction function, CUfunction_attribute which) {
    int value;
    OK(cuFuncGetAttribute(&value, which, function));
    return value;
}

// Such a file is only skimmed at first, which must not show in what the program is told.
static void embedded(void) {
    static const char *const names[] = {"count", "disguised", "shape", "unsupported", NULL};
    static const int shared[] = {104, 12, 0, 0}, local[] = {24, 0, 0, 0};
    static char text[4096];
    EXPECT(read(open(LAZY, O_RDONLY), text, sizeof text - 1) > 0);
    embed(text, names);
    for (int i = 0; names[i]; i++)
        for (int is_loaded = 0; is_loaded < 2; is_loaded++) {
            CUfunction function = is_loaded ? function_in(module, names[i]) : (CUfunction)names[i];
            EXPECT(attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) == shared[i]);
            EXPECT(attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) == local[i]);
        }
    EXPECT(result_of((CUfunction)names[0], 1, 1) == 1 && result_of((CUfunction)names[0], 1, 1) == 2);
    // EMBEDDED: cannot launch unsupported: <embedded PTX>:51: {{.*}}wgmma
    for (int i = 0; i < 2; i++)
        GIVES(launch((CUfunction)names[3], 32, 1, 0, NULL), CUDA_ERROR_NOT_SUPPORTED);

    static const char *const pair[] = {"good", "bad", NULL};
    static const char flawed[] = HEAD ".entry good(.param .u64 out) { ret; }\n"
                                      ".entry bad(.param .u64 out) { add.u32 %r1, %r1, 1; }\n";
    embed(flawed, pair);
    OK(launch((CUfunction)pair[0], 1, 1, 0, NULL));
    // EMBEDDED:      cannot launch bad: it does not compile:
    // EMBEDDED-NEXT: <embedded PTX>:5:39: error: undeclared register '%r1'
    GIVES(launch((CUfunction)pair[1], 1, 1, 0, NULL), CUDA_ERROR_INVALID_PTX);
    // What a program loads itself is checked at once, as far as translation.
    // EMBEDDED: cannot load a module: <module>:5:39: error: undeclared register
    // EMBEDDED: cannot load a module: <module>:4:14: error: a barrier's number
    GIVES(cuModuleLoadData(&module, flawed), CUDA_ERROR_INVALID_PTX);
    GIVES(cuModuleLoadData(&module, HEAD ".entry k() { bar.sync 99; }"), CUDA_ERROR_INVALID_PTX);
    OK(cuCtxSynchronize());
    // EMBEDDED: ok
}

static void touch(const char *path) {
    close(creat(path, 0600));
}

static pthread_t start_held(void *(*run)(void *), const void *data) {
    pthread_t thread;
    unlink("started");
    touch("hold");
    pthread_create(&thread, NULL, run, (void *)data);
    while (access("started", F_OK) != 0)
        usleep(1000);
    return thread;
}

// WAITS:      cannot launch shape: it does not compile:
// WAITS-NEXT: the compiler gave no answer: Killed
// WAITS-NEXT: ok
static void waits(void) {
    CUfunction shape = function_in(module, "shape");
    EXPECT(result_of(shape, 1, 1) == 1001);
    pthread_t thread = start_held(count_once, NULL);
    EXPECT(result_of(shape, 1, 1) == 1001);
    unlink("hold");
    pthread_join(thread, NULL);
    touch("crash");
    GIVES(launch(shape, 2, 1, 0, NULL), CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
    unlink("crash");
    EXPECT(result_of(shape, 1, 1) == 1001);
}

#define SET ".entry set(.param .u64 out) { .reg .b64 %rd1; ld.param.u64 %rd1, [out]; red.global.add.u32 [%rd1], 1; }\n"

static CUdeviceptr flag;

static void *set_flag(void *function) {
    OK(cuCtxSetCurrent(context));
    OK(launch(function, 1, 1, flag, NULL));
    return NULL;
}

// A kernel that may give up must not use up its tries while the one that it waits for is being compiled.
static void spins(void) {
    OK(cuModuleLoadData(&module, HEAD SET ".entry spin(.param .u64 out) { .reg .b64 %rd1; .reg .b32 %r<2>;\n"
                                          "  .reg .pred %p0; ld.param.u64 %rd1, [out]; mov.u32 %r1, 0;\n"
                                          "again: ld.volatile.global.u32 %r0, [%rd1]; add.u32 %r1, %r1, 1;\n"
                                          "  setp.lt.u32 %p0, %r1, 10000; setp.eq.and.u32 %p0, %r0, 0, %p0;\n"
                                          "  @%p0 bra again; st.global.u32 [%rd1 + 4], %r1; }"));
    CUstream stream;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuFuncLoad(function_in(module, "spin")));
    flag = zeros(2);
    OK(cuCtxSynchronize());
    pthread_t thread = start_held(set_flag, function_in(module, "set"));
    OK(launch(function_in(module, "spin"), 1, 1, flag, stream));
    usleep(300 * 1000);
    GIVES(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    unlink("hold");
    pthread_join(thread, NULL);
    OK(cuCtxSynchronize());
}

enum { RIVALS = 3 };

static void start_rivals(pthread_t *rivals, const void *function) {
    for (int i = 0; i < RIVALS; i++)
        pthread_create(&rivals[i], NULL, set_flag, (void *)function);
}

static void join_rivals(const pthread_t *rivals) {
    for (int i = 0; i < RIVALS; i++)
        pthread_join(rivals[i], NULL);
}

static void fork_while_compiling(const void *function) {
    pthread_t rivals[RIVALS];
    flag = zeros(1);
    OK(cuCtxSynchronize());
    pthread_t first = start_held(set_flag, function);
    start_rivals(rivals, function);
    usleep(50 * 1000);
    if (fork() == 0) {
        alarm(100);
        start_rivals(rivals, function);
        usleep(50 * 1000);
        unlink("hold");
        join_rivals(rivals);
        exit(word_at(flag, 0) != RIVALS);
    }
    pthread_join(first, NULL);
    join_rivals(rivals);
    int status;
    EXPECT(wait(&status) > 0 && status == 0 && word_at(flag, 0) == RIVALS + 1);
}

// A child has neither the thread that was compiling a kernel or a file, nor those that were waiting for it.
static void forks(void) {
    static const char *const names[] = {"set", NULL};
    OK(cuModuleLoadData(&module, HEAD SET));
    fork_while_compiling(function_in(module, "set"));
    embed(HEAD SET, names);
    fork_while_compiling(names[0]);
}

// TERMINAL: ocelot: {{[0-9]+}} s, compiling count
// TERMINAL: ok
static void terminal(void) {
    int screen, line;
    char shown[200] = "";
    EXPECT(openpty(&screen, &line, NULL, NULL, NULL) == 0 && dup2(line, STDERR_FILENO) >= 0);
    pthread_t thread = start_held(count_once, NULL);
    EXPECT(read(screen, shown, sizeof shown - 1) > 0 && !strpbrk(shown, "\r\n"));
    puts(shown);
    unlink("hold");
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"shapes", shapes}, {"threads", threads},   {"pointers", pointers}, {"embedded", embedded},
                 {"waits", waits},   {"terminal", terminal}, {"large", large},       {"ahead", ahead},
                 {"spins", spins},   {"forks", forks}};
    context = start();
    OK(cuModuleLoad(&module, LAZY));
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (argc == 2 && strcmp(argv[1], parts[i].name) == 0) {
            parts[i].run();
            puts("ok");
        }
}

// Several threads launch, allocate, and make streams, events, graphs and modules, and nothing grows. Meanwhile the
// process can fork and exit. For a long run, give the program the number of launches.
// REQUIRES: nvcc
// RUN: %driver_program && timeout 300 %t 40000
// gcc 12's sanitizers may leave their own locks held in a child.
// RUN: %if !sanitized %{ timeout 300 %t fork %}
#include "driver.h"

#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, LAUNCHES_IN_A_ROUND = 50, WORDS = 256, FORKS = 30 };
/* A leak of 8 bytes for each launch is more than this in every stretch of a run. */
enum { STRETCHES = 8, STRETCH_SLACK = 32 << 10 };
/* What the threads' caches and one more slab may take. */
enum { HEAP_SLACK = 200 << 10, RESIDENT_SLACK = 16 << 20, MAPPING_SLACK = 40 };

static CUcontext context;
static _Atomic long rounds_left;

static void launch(CUfunction adder, CUdeviceptr data, CUstream stream) {
    OK(cuLaunchKernel(adder, WORDS / 64, 1, 1, 64, 1, 1, 0, stream, (void *[]){&(char){1}, &data}, NULL));
}

static void launch_as_graph(CUfunction adder, CUdeviceptr data, CUstream stream) {
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    launch(adder, data, stream);
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuGraphLaunch(executable, stream));
    OK(cuGraphExecDestroy(executable));
    OK(cuGraphDestroy(graph));
}

static void run_round(long round) {
    CUmodule module;
    CUfunction adder;
    CUstream stream;
    CUevent event;
    CUdeviceptr data, passing;
    int last;
    OK(cuModuleLoad(&module, KERNELS));
    OK(cuModuleGetFunction(&adder, module, "add"));
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuEventCreate(&event, 0));
    OK(cuMemAlloc(&data, 4 * WORDS << round % 12));
    OK(cuMemAllocAsync(&passing, 1000 + round % 5000, stream));
    OK(cuMemsetD32Async(data, 0, WORDS, stream));
    for (int i = 1; i < LAUNCHES_IN_A_ROUND; i++)
        launch(adder, data, stream);
    launch_as_graph(adder, data, stream);
    OK(cuMemFreeAsync(passing, stream));
    OK(cuMemcpyDtoHAsync(&last, data + 4 * (WORDS - 1), sizeof last, stream));
    OK(cuEventRecord(event, stream));
    OK(cuEventSynchronize(event));
    EXPECT(last == 3 * LAUNCHES_IN_A_ROUND);
    OK(cuEventDestroy(event));
    OK(cuStreamDestroy(stream));
    OK(cuMemFree(data));
    OK(cuModuleUnload(module));
}

static void *work(void *unused) {
    OK(cuCtxSetCurrent(context));
    for (long round; (round = rounds_left--) > 0;)
        run_round(round);
    return unused;
}

static void start_threads(pthread_t threads[THREADS], long launches) {
    rounds_left = launches / LAUNCHES_IN_A_ROUND;
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, work, NULL) == 0);
}

typedef struct Usage {
    long heap, resident, mappings, files;
} Usage;

static Usage usage_after(long launches) {
    pthread_t threads[THREADS];
    start_threads(threads, launches);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    Usage usage = {.heap = mallinfo2().uordblks + mallinfo2().hblkhd};
    FILE *sizes = fopen("/proc/self/statm", "r"), *maps = fopen("/proc/self/maps", "r");
    DIR *files = opendir("/proc/self/fd");
    EXPECT(fscanf(sizes, "%*d %ld", &usage.resident) == 1);
    usage.resident *= getpagesize();
    for (int letter; (letter = fgetc(maps)) != EOF;)
        usage.mappings += letter == '\n';
    while (readdir(files))
        usage.files++;
    fclose(sizes), fclose(maps), closedir(files);
    printf("%ld launches: heap %ld, resident %ld, mappings %ld, files %ld\n", launches, usage.heap, usage.resident,
           usage.mappings, usage.files);
    return usage;
}

/* The heap takes a step whenever more streams are busy at once than ever before, which depends on the scheduler. A leak
 * is a slope instead. */
static void nothing_grows(long launches) {
    Usage first = usage_after(launches / STRETCHES), last = first;
    int flat_stretches = 0;
    for (int i = 1; i < STRETCHES; i++) {
        long before = last.heap;
        last = usage_after(launches / STRETCHES);
        flat_stretches += last.heap < before + STRETCH_SLACK;
    }
    if (last.heap == 0) /* A sanitizer has replaced malloc, and holds memory back. */
        return;
    EXPECT(flat_stretches >= 2 && last.heap < first.heap + THREADS * HEAP_SLACK);
    EXPECT(last.resident < first.resident + RESIDENT_SLACK);
    EXPECT(last.mappings < first.mappings + MAPPING_SLACK && last.files == first.files);
}

/* The memory of each event is taken for something else once it has gone, so no two have one address. */
static void dead_handles_take_no_room(void) {
    enum { COUNT = 20000 };
    static void *taken[COUNT];
    CUevent event, lasting;
    OK(cuEventCreate(&lasting, 0));
    size_t before = mallinfo2().uordblks + mallinfo2().hblkhd;
    for (int i = 0; i < COUNT; i++) {
        OK(cuEventCreate(&event, 0));
        size_t bytes = malloc_usable_size(event);
        OK(cuEventDestroy(event));
        taken[i] = malloc(bytes);
    }
    for (int i = 0; i < COUNT; i++)
        free(taken[i]);
    EXPECT(mallinfo2().uordblks + mallinfo2().hblkhd < before + HEAP_SLACK);
    GIVES(cuEventDestroy(event), CUDA_ERROR_INVALID_HANDLE);
    OK(cuEventDestroy(lasting));
}

static void too_much_is_an_error(void) {
    CUdeviceptr data;
    void *host;
    size_t available, total;
    OK(cuMemGetInfo(&available, &total));
    const size_t sizes[] = {total + 1, (size_t)1 << 50, SIZE_MAX - 100, SIZE_MAX};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        GIVES(cuMemAlloc(&data, sizes[i]), CUDA_ERROR_OUT_OF_MEMORY);
        GIVES(cuMemAllocManaged(&data, sizes[i], CU_MEM_ATTACH_GLOBAL), CUDA_ERROR_OUT_OF_MEMORY);
        GIVES(cuMemAllocAsync(&data, sizes[i], NULL), CUDA_ERROR_OUT_OF_MEMORY);
        GIVES(cuMemAllocHost(&host, sizes[i]), CUDA_ERROR_OUT_OF_MEMORY);
    }
    run_round(0);
}

/* A child's calls may fail, but must return. The threads are still at work when main does. */
static void forks_do_not_hang(void) {
    pthread_t threads[THREADS];
    CUfunction adder = kernel_named("add");
    CUdeviceptr data = zeros(WORDS);
    start_threads(threads, 1L << 40);
    for (int i = 0, status; i < FORKS; i++) {
        if (fork() == 0) {
            add(adder, 1, data, NULL);
            cuCtxSynchronize();
            exit(0);
        }
        EXPECT(wait(&status) > 0 && status == 0);
    }
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    context = start();
    too_much_is_an_error();
    dead_handles_take_no_room();
    if (strcmp(argv[1], "fork") == 0)
        forks_do_not_hang();
    else
        nothing_grows(atol(argv[1]));
}

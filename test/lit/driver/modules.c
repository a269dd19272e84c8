// Modules and libraries come from PTX, fatbins and the linker calls, and failures come with their reasons.
// REQUIRES: nvcc
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: nvcc -fatbin -arch=sm_75 %S/Inputs/kernels.ptx -o with.fatbin
// RUN: ptxas -arch=sm_75 %S/Inputs/kernels.ptx -o bare.cubin
// RUN: fatbinary --create=without.fatbin --image3=kind=elf,sm=75,file=bare.cubin
// RUN: %driver_program && timeout 120 %t 2>&1 | FileCheck %s --implicit-check-not=ocelot:
#include "driver.h"

#include <dlfcn.h>
#include <unistd.h>

#define HEAD ".version 7.0\n.target sm_70\n.address_size 64\n"

static char caller[] = HEAD ".extern .func (.reg .b32 %y) seven();\n"
                            ".visible .entry call(.param .u64 out) { .reg .b32 %y; .reg .b64 %out;\n"
                            "call (%y), seven, (); ld.param.u64 %out, [out]; st.global.u32 [%out], %y; ret; }\n";
static char callee[] = HEAD ".visible .func (.reg .b32 %y) seven() { mov.u32 %y, 7; ret; }\n";

static void dawdle_and_look_up(void *unused) {
    (void)unused;
    usleep(20000);
    dlsym(RTLD_DEFAULT, "main");
}

static void unloading_waits_for_work_that_needs_the_loader(void) {
    CUmodule module;
    CUfunction adder = kernel_named("add");
    CUdeviceptr data = zeros(1000);
    OK(cuLaunchHostFunc(NULL, dawdle_and_look_up, NULL));
    OK(cuLaunchKernel(adder, 1000, 1, 1, 1, 1, 1, 0, NULL, (void *[]){"\1", &data}, NULL));
    OK(cuFuncGetModule(&module, adder));
    OK(cuModuleUnload(module));
    EXPECT(word_at(data, 999) == 3);
}

static void each_load_has_its_own_variables(void) {
    CUmodule first, second, owner;
    CUfunction functions[2];
    CUdeviceptr factor, data = zeros(1);
    size_t bytes;
    unsigned count;
    const char *name;
    OK(cuModuleLoad(&first, KERNELS));
    OK(cuModuleLoad(&second, "with.fatbin"));
    EXPECT(cuModuleGetGlobal(&factor, &bytes, first, "factor") == CUDA_SUCCESS && bytes == 4);
    OK(cuMemsetD32(factor, 100, 1));
    EXPECT(cuModuleGetFunctionCount(&count, first) == CUDA_SUCCESS && count == 2);
    OK(cuModuleEnumerateFunctions(functions, 2, first));
    EXPECT(cuFuncGetName(&name, functions[1]) == CUDA_SUCCESS && strcmp(name, "sample") == 0);
    EXPECT(cuFuncGetModule(&owner, functions[1]) == CUDA_SUCCESS && owner == first);
    OK(cuModuleGetFunction(&functions[1], second, "add"));
    OK(add(functions[0], 1, data, NULL));
    OK(add(functions[1], 1, data, NULL));
    GIVES(cuModuleGetFunction(functions, first, "factor"), CUDA_ERROR_NOT_FOUND);
    GIVES(cuModuleGetGlobal(&factor, NULL, first, "add"), CUDA_ERROR_NOT_FOUND);
    OK(cuModuleUnload(first));
    GIVES(cuModuleUnload(first), CUDA_ERROR_INVALID_HANDLE);
    GIVES(add(functions[0], 1, data, NULL), CUDA_ERROR_INVALID_HANDLE);
    EXPECT(word_at(data, 0) == 103);
}

static void failures_say_why(void) {
    CUmodule module;
    static const char bad[] = HEAD ".entry k() {\nfrobnicate; }";
    char log[200] = "", cut[8];
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS};
    void *values[] = {log, (void *)sizeof log, (void *)32};
    GIVES(cuModuleLoadDataEx(&module, bad, 3, names, values), CUDA_ERROR_INVALID_PTX);
    EXPECT(strstr(log, "<module>:5:1: error: ") && strstr(log, "frobnicate") && (size_t)values[1] == strlen(log));
    GIVES(cuModuleLoadDataEx(&module, bad, 2, names, (void *[]){cut, (void *)sizeof cut}), CUDA_ERROR_INVALID_PTX);
    EXPECT(strcmp(cut, "<module") == 0);
    GIVES(cuModuleLoadDataEx(&module, bad, 1, &(CUjit_option){99}, values), CUDA_ERROR_INVALID_VALUE);
    // CHECK: ocelot: cannot load a module: <module>:5:1: error: {{.*}}frobnicate
    GIVES(cuModuleLoadData(&module, bad), CUDA_ERROR_INVALID_PTX);
    // CHECK: ocelot: cannot load a module: {{.*}}PTX version 10.0 is not supported
    GIVES(cuModuleLoadData(&module, ".version 10.0\n.target sm_80\n"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    // CHECK: ocelot: cannot load a module: it is a cubin, and Ocelot runs only PTX
    GIVES(cuModuleLoad(&module, "bare.cubin"), CUDA_ERROR_NO_BINARY_FOR_GPU);
    // CHECK-NEXT: ocelot: cannot load a module: {{.*}}PTX
    GIVES(cuModuleLoad(&module, "without.fatbin"), CUDA_ERROR_NO_BINARY_FOR_GPU);
    GIVES(cuModuleLoad(&module, "absent.ptx"), CUDA_ERROR_FILE_NOT_FOUND);
    GIVES(cuModuleLoadData(&module, NULL), CUDA_ERROR_INVALID_VALUE);
}

static void save(const char *path, const void *data, size_t bytes) {
    FILE *file = fopen(path, "w");
    EXPECT(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0);
}

static void linking_gives_an_image_that_lasts(void) {
    CUlinkState link;
    CUmodule module;
    CUfunction function;
    CUdeviceptr data = zeros(1);
    char log[400];
    void *image, *values[] = {log, (void *)sizeof log, NULL};
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_WALL_TIME};
    size_t bytes;
    OK(cuLinkCreate(3, names, values, &link));
    memset(names, -1, sizeof names); // Only the values must last.
    // CHECK: ocelot: cannot load a module: it is a cubin
    GIVES(cuLinkAddFile(link, CU_JIT_INPUT_CUBIN, "bare.cubin", 0, NULL, NULL), CUDA_ERROR_NO_BINARY_FOR_GPU);
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller.ptx", 0, NULL, NULL));
    GIVES(cuLinkComplete(link, &image, &bytes), CUDA_ERROR_INVALID_PTX);
    EXPECT(strstr(log, "cubin") && strstr(log, "caller.ptx") && strstr(log, "seven"));
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee, strlen(callee), NULL, 0, NULL, NULL));
    OK(cuLinkAddFile(link, CU_JIT_INPUT_FATBINARY, "with.fatbin", 0, NULL, NULL));
    OK(cuLinkComplete(link, &image, &bytes));
    EXPECT(*(float *)&values[2] > 0 && (size_t)values[1] == strlen(log) && strstr(log, "seven"));
    save("linked", image, bytes);
    save("cut", image, bytes - 1);
    OK(cuLinkDestroy(link));
    GIVES(cuLinkDestroy(link), CUDA_ERROR_INVALID_HANDLE);
    GIVES(cuModuleLoad(&module, "cut"), CUDA_ERROR_INVALID_IMAGE);
    OK(cuModuleLoad(&module, "linked"));
    OK(cuModuleGetFunction(&function, module, "call"));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&data}, NULL));
    OK(cuModuleGetFunction(&function, module, "add"));
    OK(add(function, 1, data, NULL));
    EXPECT(word_at(data, 0) == 10);
}

static void libraries_outlast_contexts(void) {
    CUlibrary library, owner;
    CUkernel kernel;
    CUfunction function;
    CUcontext context = start();
    int threads;
    OK(cuLibraryLoadFromFile(&library, KERNELS, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuCtxDestroy(context));
    OK(cuLibraryGetKernel(&kernel, library, "sample"));
    EXPECT(cuKernelGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel, 0) == 0 && threads == 96);
    OK(cuLibraryGetKernel(&kernel, library, "add"));
    EXPECT(cuKernelGetLibrary(&owner, kernel) == CUDA_SUCCESS && owner == library);
    OK(cuKernelGetFunction(&function, kernel));
    CUdeviceptr factor, data = zeros(1);
    OK(cuLibraryGetGlobal(&factor, NULL, library, "factor"));
    GIVES(cuLibraryGetManaged(&factor, NULL, library, "factor"), CUDA_ERROR_NOT_FOUND);
    OK(add(function, 1, data, NULL));
    OK(add((CUfunction)kernel, 2, data, NULL));
    EXPECT(word_at(factor, 0) == 3);
    CUmodule module;
    OK(cuLibraryGetModule(&module, library));
    GIVES(cuModuleUnload(module), CUDA_ERROR_NOT_PERMITTED);
    OK(cuLibraryUnload(library));
    EXPECT(word_at(data, 0) == 9);
}

static void graphs_outlast_what_they_use(void) {
    CUmodule module;
    CUgraph graph, clone;
    CUgraphNode node;
    CUgraphExec executable;
    CUdeviceptr data = zeros(1);
    CUDA_KERNEL_NODE_PARAMS read,
        params = {kernel_named("add"), 1, 1, 1, 1, 1, 1, .kernelParams = (void *[]){"\2", &data}};
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddKernelNode(&node, graph, NULL, 0, &params));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuFuncGetModule(&module, params.func));
    OK(cuModuleUnload(module));
    // CHECK: ocelot: cannot launch a graph: the module of one of its kernels has been unloaded
    GIVES(cuGraphLaunch(executable, NULL), CUDA_ERROR_INVALID_VALUE);
    OK(cuGraphClone(&clone, graph));
    EXPECT(cuGraphKernelNodeGetParams(node, &read) == CUDA_SUCCESS && !read.func);
    params.func = kernel_named("add");
    OK(cuGraphExecKernelNodeSetParams(executable, node, &params));
    OK(cuGraphLaunch(executable, NULL));
    EXPECT(word_at(data, 0) == 6);

    CUDA_MEMSET_NODE_PARAMS fill = {.dst = data, .elementSize = 4, .width = 1, .height = 1};
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddMemsetNode(&node, graph, NULL, 0, &fill, NULL));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuMemFree(data));
    // CHECK: ocelot: cannot launch a graph: the memory of one of its copies or fills has been freed
    GIVES(cuGraphLaunch(executable, NULL), CUDA_ERROR_INVALID_VALUE);
}

int main(void) {
    start();
    unloading_waits_for_work_that_needs_the_loader();
    each_load_has_its_own_variables();
    failures_say_why();
    linking_gives_an_image_that_lasts();
    libraries_outlast_contexts();
    graphs_outlast_what_they_use();
    puts("ok"); // CHECK: ok
}

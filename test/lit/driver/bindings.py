# NVIDIA's cuda-bindings and NVRTC work as they are, under `ocelot run`.
# REQUIRES: cuda-bindings
# RUN: ocelot run -- %python %examples/python/saxpy.py 2>&1 | FileCheck %s --implicit-check-not=ocelot:
# CHECK: saxpy of 100000 elements is right on Ocelot
# RUN: env PYTHONPATH=%examples/python ocelot run -- %python -B %s

import ctypes
from array import array

from cuda.bindings import driver, nvrtc
from saxpy import check, compile_to_ptx, to_device

SOURCE = b"""
__constant__ float scale;
extern "C" __device__ float weigh(float x);

extern "C" __global__ void total(const float *in, float *out) {
    extern __shared__ float partial[];
    float sum = scale * in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = weigh(sum);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(out, partial[0] + partial[1]);
}
"""


def relocatable_ptx(source):
    program = check(nvrtc.nvrtcCreateProgram(source, b"part.cu", 0, [], []))
    check(nvrtc.nvrtcCompileProgram(program, 2, [b"--gpu-architecture=compute_80", b"-rdc=true"]))
    ptx = b" " * check(nvrtc.nvrtcGetPTXSize(program))
    check(nvrtc.nvrtcGetPTX(program, ptx))
    return ptx


def link(*sources):
    state = check(driver.cuLinkCreate(0, [], []))
    for ptx in map(relocatable_ptx, sources):
        check(driver.cuLinkAddData(state, driver.CUjitInputType.CU_JIT_INPUT_PTX, ptx, len(ptx), b"part", 0, [], []))
    return check(driver.cuLinkComplete(state))


check(driver.cuInit(0))
context = check(driver.cuCtxCreate(None, 0, 0))

# A linked library's kernel is captured in a graph, which runs twice.
image = link(SOURCE, b'extern "C" __device__ float weigh(float x) { return 2 * x; }')
library = check(driver.cuLibraryLoadData(image, [], [], 0, [], [], 0))
total = check(driver.cuKernelGetFunction(check(driver.cuLibraryGetKernel(library, b"total"))))
check(driver.cuMemcpyHtoD(check(driver.cuLibraryGetGlobal(library, b"scale")), array("f", [3]), 4))
result = array("f", [0])
values, out = to_device(array("f", range(256))), to_device(result)
stream = check(driver.cuStreamCreate(0))
check(driver.cuStreamBeginCapture(stream, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL))
check(driver.cuLaunchKernel(total, 4, 1, 1, 64, 1, 1, 8, stream, ((values, out), (None, None)), 0))
graph = check(driver.cuGraphInstantiate(check(driver.cuStreamEndCapture(stream)), 0))
check(driver.cuGraphLaunch(graph, stream))
check(driver.cuGraphLaunch(graph, stream))
check(driver.cuMemcpyDtoH(result, out, 4))
assert result[0] == 2 * 2 * 3 * sum(range(256)), result

# Errors come back as the bindings' own values.
log = bytearray(200)
names = [driver.CUjit_option.CU_JIT_ERROR_LOG_BUFFER, driver.CUjit_option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
status, _ = driver.cuModuleLoadDataEx(b".version 7.0\nnonsense", 2, names, [log, len(log)])
assert status == driver.CUresult.CUDA_ERROR_INVALID_PTX and b":2:1: error:" in log, (status, log)
module = check(driver.cuModuleLoadData(compile_to_ptx(b'extern "C" __global__ void wild(int *p) { *p = 1; }')))
wild = check(driver.cuModuleGetFunction(module, b"wild"))
check(driver.cuLaunchKernel(wild, 1, 1, 1, 1, 1, 1, 0, 0, ((8,), (ctypes.c_void_p,)), 0))
assert driver.cuCtxSynchronize() == (driver.CUresult.CUDA_ERROR_ILLEGAL_ADDRESS,)
check(driver.cuCtxDestroy(context))

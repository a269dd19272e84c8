"""Compiles a kernel with NVRTC and runs it through NVIDIA's cuda-bindings. Nothing here knows of Ocelot.

pip install 'cuda-bindings==13.0.*' 'nvidia-cuda-nvrtc==13.0.*'
ocelot run -- python3 saxpy.py
"""

import ctypes
from array import array
from typing import Any

from cuda.bindings import driver, nvrtc  # type: ignore[import-not-found, unused-ignore]

SOURCE = b"""
extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}
"""


def check(result: tuple[Any, ...]) -> Any:
    """Each call gives a status, and then what it was asked for."""
    if result[0]:
        raise RuntimeError(result[0].name)
    return result[1] if len(result) > 1 else None


def compile_to_ptx(source: bytes) -> bytes:
    program = check(nvrtc.nvrtcCreateProgram(source, b"saxpy.cu", 0, [], []))
    check(nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=compute_80"]))
    ptx = b" " * int(check(nvrtc.nvrtcGetPTXSize(program)))
    check(nvrtc.nvrtcGetPTX(program, ptx))
    return ptx


def to_device(values: "array[float]") -> Any:
    size = len(values) * values.itemsize
    memory = check(driver.cuMemAlloc(size))
    check(driver.cuMemcpyHtoD(memory, values, size))
    return memory


def main() -> None:
    check(driver.cuInit(0))
    device = check(driver.cuDeviceGet(0))
    check(driver.cuCtxSetCurrent(check(driver.cuDevicePrimaryCtxRetain(device))))
    module = check(driver.cuModuleLoadData(compile_to_ptx(SOURCE)))
    saxpy = check(driver.cuModuleGetFunction(module, b"saxpy"))

    n, threads = 100_000, 256
    x, y = array("f", range(n)), array("f", [1] * n)
    x_on_device, y_on_device = to_device(x), to_device(y)
    arguments = (n, 2.0, x_on_device, y_on_device), (ctypes.c_int, ctypes.c_float, None, None)
    check(driver.cuLaunchKernel(saxpy, (n + threads - 1) // threads, 1, 1, threads, 1, 1, 0, 0, arguments, 0))
    check(driver.cuMemcpyDtoH(y, y_on_device, n * y.itemsize))

    if list(y) != [2 * i + 1 for i in range(n)]:
        raise SystemExit("wrong results")
    name = check(driver.cuDeviceGetName(128, device)).partition(b"\0")[0].decode()
    print(f"saxpy of {n} elements is right on {name}")


if __name__ == "__main__":
    main()

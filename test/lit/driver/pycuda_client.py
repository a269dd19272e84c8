# PyCUDA works as it is with PTX modules, under `ocelot run`.
# REQUIRES: pycuda
# RUN: ocelot run -- %python %s %S/Inputs/kernels.ptx

import sys
from pathlib import Path

import numpy as np
import pycuda.autoinit
from pycuda import driver, gpuarray

assert pycuda.autoinit.device.name().startswith("Ocelot")
module = driver.module_from_buffer(Path(sys.argv[1]).read_bytes())
add = module.get_function("add")
data = np.arange(256, dtype=np.int32)
add(np.uint8(2), driver.InOut(data), block=(64, 1, 1), grid=(4, 1))
assert (data == np.arange(256) + 6).all()

stream, start, end = driver.Stream(), driver.Event(), driver.Event()
driver.memcpy_htod(module.get_global("factor")[0], np.int32(10))
on_device = gpuarray.to_gpu(data)
start.record(stream)
add.prepare("BP").prepared_async_call((2, 1), (128, 1, 1), stream, 1, on_device.gpudata)
end.record(stream).synchronize()
assert (on_device.get() == data + 10).all() and end.time_since(start) > 0

try:
    driver.module_from_buffer(b".version 7.0\n.target sm_70\n.address_size 64\n.entry k() { frobnicate; }")
except driver.LogicError as error:
    assert "frobnicate" in str(error)
else:
    raise AssertionError("bad PTX was loaded")

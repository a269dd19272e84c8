#!/usr/bin/env python3
"""Measures the time to load and compile small kernels, with an empty cache and with a full one. See README.md."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from overheads import take_turns
from run import HERE, build_ocelot, run_tool

# With the shapes of their blocks.
KERNELS = {"saxpy": (256, 1), "dot": (256, 1), "scan": (256, 1), "transpose": (16, 16), "sgemm_tiled": (16, 16)}


def load_ms(program: Path, ptx: Path, is_cold: bool) -> float:
    cache = program.parent / "cache"
    if is_cold:
        shutil.rmtree(cache, ignore_errors=True)
    command = [str(word) for word in (program, ptx, *KERNELS[ptx.stem])]
    return float(subprocess.check_output(command, env=os.environ | {"XDG_CACHE_HOME": str(cache)}))


def make_ptx(name: str, folder: Path) -> Path:
    ptx = folder / f"{name}.ptx"
    run_tool(["nvcc", "-ptx", "-arch=compute_80", f"-I{HERE}", f"{HERE}/kernels/{name}.cu", "-o", str(ptx)])
    return ptx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ocelot-bin", metavar="DIR", type=Path, required=True, help="folder with ocelot-ld")
    parser.add_argument("--rounds", metavar="N", type=int, default=15, help="interleaved runs of each kernel")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = build_ocelot(HERE / "load.cu", Path(folder), args.ocelot_bin.resolve() / "ocelot-ld")
        files = [make_ptx(name, Path(folder)) for name in KERNELS]
        measures = [partial(load_ms, program, ptx, is_cold) for ptx in files for is_cold in (True, False)]
        columns = list(zip(*take_turns(args.rounds, *measures)))
    print("| Kernel | Cold, median (ms) | Cold, best (ms) | Warm, median (ms) |\n|---|---:|---:|---:|")
    for name, cold, warm in zip(KERNELS, columns[::2], columns[1::2]):
        print(f"| {name} | {statistics.median(cold):.0f} | {min(cold):.0f} | {statistics.median(warm):.1f} |")


if __name__ == "__main__":
    main()

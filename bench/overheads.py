#!/usr/bin/env python3
"""Measures the cost of a launch, of idling and of starting up, and the gain from a second core. See README.md."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from run import HERE, build_ocelot, run_tool, time_once

COMPUTE_BOUND = ["kernels/mandelbrot.cu", "kernels/nbody.cu", "kernels/sgemm_tiled.cu", "more/potential.cu"]
STARTS = 100


def take_turns(rounds: int, *measures: Callable[[], float]) -> list[list[float]]:
    """A row for each round, in which all see the same noise."""
    return [[measure() for measure in measures] for _ in range(rounds)]


def best_of_each(samples: list[list[float]]) -> list[float]:
    return [min(column) for column in zip(*samples)]


def wall_ms(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return 1000 * (time.perf_counter() - start)


def report_launches(folder: Path, linker: Path) -> None:
    program, source, empty = build_ocelot(HERE / "launches.cu", folder, linker), folder / "empty.cc", folder / "empty"
    subprocess.run([program], check=True)
    source.write_text("int main() {}\n")
    run_tool([os.environ.get("CXX", "c++"), str(source), "-o", str(empty)])
    ours, least = best_of_each(take_turns(STARTS, partial(wall_ms, program, "once"), partial(wall_ms, empty)))
    print(f"a program that launches one kernel: {ours:.1f} ms; an empty C++ program: {least:.1f} ms")


def report_scaling(source: Path, folder: Path, linker: Path, rounds: int) -> None:
    program = build_ocelot(source, folder, linker)
    measures = [partial(time_once, source.stem, program, os.environ | {"OCELOT_THREADS": count}) for count in "12"]
    samples = take_turns(rounds, *measures)
    one, two = best_of_each(samples)
    median = statistics.median(alone / both for alone, both in samples)
    print(f"{source.stem} on two cores: {median:.2f}x in the median round, {one / two:.2f}x best against best")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ocelot-bin", metavar="DIR", type=Path, required=True, help="folder with ocelot-ld")
    parser.add_argument("--rounds", metavar="N", type=int, default=10, help="interleaved runs on one and two cores")
    args = parser.parse_args()
    linker = args.ocelot_bin.resolve() / "ocelot-ld"
    with tempfile.TemporaryDirectory() as folder:
        report_launches(Path(folder), linker)
        for name in COMPUTE_BOUND:
            report_scaling(HERE / name, Path(folder), linker, args.rounds)


if __name__ == "__main__":
    main()

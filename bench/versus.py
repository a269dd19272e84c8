#!/usr/bin/env python3
"""Times CUDA programs on Ocelot against the OpenMP ports that they carry.

Each NAME.cu in the folder prints `NAME ok|WRONG cuda_ms host_ms`. The ratio is host_ms / cuda_ms, so above 1 the CUDA
version is the faster. nvcc and ocelot-ld are taken from PATH, unless --ocelot-bin names the latter's folder.
The exit status is 1 if a program fails to build or run, is wrong, or misses a minimum.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().with_suffix("")
NVCC = ["nvcc", "-O3", "-arch=compute_80", "-code=compute_80", "-Xcompiler", "-fopenmp,-O3,-march=native"]
LINK_FLAGS = ["-fopenmp"]
TIMEOUT_S = 900


class Failure(Exception):
    """A step that gave no result."""


@dataclass
class Result:
    name: str
    verdict: str  # ok, WRONG or FAILED
    cuda_ms: float = 0.0
    host_ms: float = 0.0

    @property
    def ratio(self) -> float:
        return self.host_ms / self.cuda_ms


def call(command: list[str], env: dict[str, str] | None = None, statuses: tuple[int, ...] = (0,)) -> str:
    """Returns what the command printed. What it says on standard error is passed on."""
    try:
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT_S, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode not in statuses:
        raise Failure(f"{Path(command[0]).name} ended with status {done.returncode}")
    return done.stdout


def object_cache() -> Path:
    folder = Path(tempfile.gettempdir()) / f"ocelot-versus-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.is_symlink() or folder.stat().st_uid != os.getuid():
        raise Failure(f"{folder} belongs to someone else")
    return folder


def toolchain_identity() -> bytes:
    """Whatever decides an object besides its source, including what -march=native means here."""
    host = call(["g++", "--version"]) + call(["g++", "-march=native", "-Q", "--help=target"])
    return (" ".join(NVCC) + call(["nvcc", "--version"]) + host).encode()


def build(source: Path, identity: bytes, linker: str, work: Path) -> Path | None:
    header = source.with_name("versus.h") if source.with_name("versus.h").exists() else PROGRAMS / "versus.h"
    digest = hashlib.sha256(b"\0".join([identity, header.read_bytes(), source.read_bytes()])).hexdigest()
    program = work / source.stem
    try:
        cached = object_cache() / f"{source.stem}-{digest[:16]}.o"
        if not cached.exists():
            partial = cached.with_suffix(f".{os.getpid()}.o")
            call([*NVCC, "-I", str(header.parent), "-c", str(source), "-o", str(partial)])
            partial.replace(cached)
        call([linker, str(cached), "-o", str(program), *LINK_FLAGS])
    except Failure as failure:
        print(f"{source.name}: {failure}", file=sys.stderr)
        return None
    return program


def measure(name: str, program: Path | None, env: dict[str, str]) -> Result:
    if program is None:
        return Result(name, "FAILED")
    try:
        words = call([str(program)], env, statuses=(0, 1)).split()
        if len(words) != 4 or words[0] != name or words[1] not in ("ok", "WRONG"):
            raise Failure(f"printed {' '.join(words)!r}")
        return Result(name, words[1], float(words[2]), float(words[3]))
    except (Failure, ValueError) as failure:
        print(f"{name}: {failure}", file=sys.stderr)
        return Result(name, "FAILED")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=PROGRAMS, help="the programs (default: versus)")
    parser.add_argument("--only", action="append", metavar="NAME", help="run this program only; may be repeated")
    parser.add_argument("--ocelot-bin", type=Path, metavar="DIR", help="the folder of ocelot-ld")
    parser.add_argument("--rounds", type=positive, default=5, help="timed rounds of each side (default: 5)")
    parser.add_argument("--threads", type=positive, help="threads on each side (default: all cores)")
    parser.add_argument("--cpu-time", action="store_true", help="CPU time, not wall time; use with --threads 1")
    parser.add_argument("--jobs", type=positive, default=1, help="programs to build at once (default: 1)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the linked programs here, for a profiler")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--min-geomean", type=float, default=0.0, metavar="R", help="the least geometric mean")
    parser.add_argument("--min-each", type=float, default=0.0, metavar="R", help="the least ratio of any program")
    options = parser.parse_args()
    found = {source.stem: source for source in sorted(options.folder.glob("*.cu"))}
    if not found:
        parser.error(f"no .cu file in {options.folder}")
    if unknown := [name for name in options.only or [] if name not in found]:
        parser.error(f"no such program: {', '.join(unknown)}")
    options.sources = [source for name, source in found.items() if not options.only or name in options.only]
    return options


def run_all(options: argparse.Namespace, work: Path) -> list[Result]:
    """Builds everything first, so that no compiler runs while a program is timed."""
    linker = str(options.ocelot_bin.resolve() / "ocelot-ld") if options.ocelot_bin else "ocelot-ld"
    identity = toolchain_identity()
    with ThreadPoolExecutor(options.jobs) as pool:
        programs = list(pool.map(lambda source: build(source, identity, linker, work), options.sources))
    env = {**os.environ, "VERSUS_ROUNDS": str(options.rounds), "VERSUS_CLOCK": "cpu" if options.cpu_time else "wall"}
    if options.threads:
        env |= {"OMP_NUM_THREADS": str(options.threads), "OCELOT_THREADS": str(options.threads)}
    print(f"{'program':<24}{'result':<8}{'cuda_ms':>10}{'host_ms':>10}{'host/cuda':>11}")
    results = []
    for source, program in zip(options.sources, programs):
        result = measure(source.stem, program, env)
        times = f"{result.cuda_ms:>10.2f}{result.host_ms:>10.2f}{result.ratio:>11.3f}" if result.cuda_ms else ""
        print(f"{result.name:<24}{result.verdict:<8}{times}", flush=True)
        results.append(result)
    return results


def main() -> int:
    options = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as temporary:
            work = (options.keep or Path(temporary)).resolve()
            work.mkdir(parents=True, exist_ok=True)
            results = run_all(options, work)
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 1
    good = [result for result in results if result.verdict == "ok"]
    faults = [f"{result.name} is {result.verdict}" for result in results if result.verdict != "ok"]
    faults += [f"{result.name} is below {options.min_each}" for result in good if result.ratio < options.min_each]
    if good:
        mean = statistics.geometric_mean(result.ratio for result in good)
        print(f"{f'geometric mean of {len(good)}':<52}{mean:>11.3f}")
        print(f"{'median':<52}{statistics.median(result.ratio for result in good):>11.3f}")
        if mean < options.min_geomean:
            faults.append(f"the geometric mean is below {options.min_geomean}")
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in results], indent=2) + "\n")
    for fault in faults:
        print(f"FAIL: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Runs the self-checking CUDA programs on each kind of GPU in this machine and on the CPU, and compares the results.

Exits with 1 if any differ, and with 2 if there is no GPU. A program that Ocelot refuses by name is only counted.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIMEOUT_SECONDS = 120
REFUSAL = re.compile(r"^ocelot: (cannot launch .*|.* cannot be used on device .*)", re.MULTILINE)


def run(command: list[str | Path], **environment: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", f"timed out after {TIMEOUT_SECONDS} s")


def execution_tests() -> list[Path]:
    sources = sorted((ROOT / "test/lit").rglob("*.cu"))
    runs_alone = re.compile(r"RUN: %cuda_program\b.*&& %run_tiers$", re.MULTILINE)
    return [path for path in sources if path.parent.name != "runtime" and runs_alone.search(path.read_text("utf-8"))]


def build(tools: Path, source: Path, targets: list[str], program: Path) -> subprocess.CompletedProcess[str]:
    architecture = "compute_75" if "sm_75" in targets else "compute_80"
    return run(
        [
            tools / "ocelot-nvcc",
            "-O1",
            f"-arch={architecture}",
            f"-I{ROOT}/test/lit/Inputs",
            f"--targets=native,{','.join(targets)}",
            source,
            "-o",
            program,
        ]
    )


def outcome(result: subprocess.CompletedProcess[str]) -> list[str]:
    """Threads print in any order."""
    return [*sorted(result.stdout.splitlines()), f"exit status {result.returncode}"]


def judge(cpu: subprocess.CompletedProcess[str], gpu: subprocess.CompletedProcess[str]) -> tuple[str, str]:
    if outcome(cpu) == outcome(gpu) and cpu.returncode == 0:
        return "same", "same"
    if refusal := REFUSAL.search(gpu.stderr):
        return "refused", f"refused: {refusal[0]}"
    lines = difflib.unified_diff(outcome(cpu), outcome(gpu), "CPU", "GPU", lineterm="", n=0)
    return "differ", "\n    ".join(["DIFFERS", *list(lines)[:20], *(cpu.stderr + gpu.stderr).splitlines()[:10]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("sources", type=Path, nargs="*", help="by default, the execution tests")
    options = parser.parse_args()
    tools = options.build.resolve() / "bin"
    machine = run([tools / "ocelot", "info"]).stdout
    targets = sorted(set(re.findall(r"^  target: +(\w+)", machine, re.MULTILINE)))
    if not targets:
        print(f"{machine}There is no GPU to compare with.", file=sys.stderr)
        return 2

    counts: Counter[str] = Counter()
    sources = options.sources or execution_tests()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = [Path(folder, str(i)) for i in range(len(sources))]
        builds = pool.map(lambda source, program: build(tools, source, targets, program), sources, programs)
        for source, program, built in zip(sources, programs, builds):
            cpu = run([program], OCELOT_TARGET="native") if built.returncode == 0 else None
            for target in targets:
                verdict, text = (
                    judge(cpu, run([program], OCELOT_TARGET=target))
                    if cpu
                    else ("differ", f"DOES NOT BUILD\n{built.stderr}")
                )
                counts[verdict] += 1
                print(f"{os.path.relpath(source)}: {target}: {text}", flush=True)
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in ("same", "refused", "differ")))
    return 1 if counts["differ"] else 0


if __name__ == "__main__":
    sys.exit(main())

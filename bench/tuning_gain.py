#!/usr/bin/env python3
"""Tunes the compiler's choices for each workload, links it again with them, and times both programs in turns."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from run import HERE, build_ocelot


def time_of(program: Path, prefix: list[str]) -> float:
    _, verdict, ms = subprocess.check_output([*prefix, str(program)], text=True).split()
    if verdict != "ok":
        sys.exit(f"{program} gives wrong results")
    return float(ms)


def measure(source: Path, arguments: argparse.Namespace) -> str:
    folder, tools, prefix = arguments.build_dir, arguments.ocelot_bin, arguments.prefix.split()
    plain = build_ocelot(source, folder, tools / "ocelot-ld")
    tuning, tuned = folder / f"{source.stem}.tuning", folder / f"{source.stem}-tuned"
    subprocess.run(
        [*prefix, tools / "ocelot", "tune", "--quiet", "-o", tuning, "--", plain], check=True, stdout=sys.stderr
    )
    subprocess.run([tools / "ocelot-ld", "--tuning", tuning, folder / f"{source.stem}.o", "-o", tuned], check=True)
    rounds = [(time_of(plain, prefix), time_of(tuned, prefix)) for _ in range(arguments.rounds)]
    before, after = (min(times) for times in zip(*rounds))
    kernels = json.loads(tuning.read_text(encoding="utf-8"))["kernels"]
    choices = [" ".join(f"{key}={value}" for key, value in kernel["choices"].items()) for kernel in kernels]
    return f"| {source.stem} | {before:.1f} | {after:.1f} | {before / after:.2f} | {'; '.join(filter(None, choices))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="*", default=sorted((HERE / "kernels").glob("*.cu")))
    parser.add_argument("--ocelot-bin", type=Path, default=HERE.parent / "build/bin")
    parser.add_argument("--build-dir", type=Path, default=HERE.parent / "build/bench")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--prefix", default="", help="a command to run what is timed under, such as 'chrt -r 1'")
    arguments = parser.parse_args()
    arguments.build_dir.mkdir(parents=True, exist_ok=True)
    print("| Workload | Untuned ms | Tuned ms | Gain | Choices |\n" + "|---" * 5 + "|")
    for source in arguments.sources:
        print(measure(source.resolve(), arguments), flush=True)


if __name__ == "__main__":
    main()

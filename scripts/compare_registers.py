#!/usr/bin/env python3
"""Prints what `ptxas -v` says of each kernel, for the original PTX and for the PTX that Ocelot emits."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

KERNEL = re.compile(
    r"Compiling entry function '(?P<name>[^']+)'.*?"
    r"(?P<stack>\d+) bytes stack frame, (?P<spills>\d+) bytes spill stores.*?"
    r"Used (?P<registers>\d+) registers",
    re.DOTALL,
)


class Usage(NamedTuple):
    registers: int
    spills: int
    stack: int


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stderr


def measure(ptx: Path, target: str, scratch: Path) -> dict[str, Usage]:
    log = run("ptxas", "-v", f"-arch={target}", ptx, "-o", scratch / "kernels.cubin")
    return {found["name"]: Usage(*(int(found[field]) for field in Usage._fields)) for found in KERNEL.finditer(log)}


def compare(source: Path, target: str, scratch: Path) -> list[tuple[str, Usage, Usage]]:
    original, emitted = source, scratch / "emitted.ptx"
    if source.suffix == ".cu":
        original = scratch / "original.ptx"
        run("nvcc", "-ptx", "-arch=compute_80", f"-I{source.parent.parent}", source, "-o", original)
    run("ptx2obj", f"--targets={target}", "--emit=asm", original, "-o", emitted)
    before, after = measure(original, target, scratch), measure(emitted, target, scratch)
    return [(f"{source.stem}: {name}", before[name], after[name]) for name in sorted(before)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help=".ptx or .cu files")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--slack", type=int, help="fail if a kernel gains more registers than this, or any spills")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for source in options.sources for row in compare(source, options.target, Path(scratch))]

    print(f"{'registers':>12}{'spill bytes':>14}{'stack bytes':>14}  kernel (original, then Ocelot's)")
    for name, old, new in rows:
        print(f"{old.registers:6}{new.registers:6}{old.spills:8}{new.spills:6}{old.stack:8}{new.stack:6}  {name[:80]}")
    gains = [new.registers - old.registers for _, old, new in rows]
    spilled = sum(new.spills > old.spills for _, old, new in rows)
    print(
        f"{len(rows)} kernels use {sum(new.registers for _, _, new in rows)} registers"
        f" against {sum(old.registers for _, old, _ in rows)}:"
        f" {gains.count(0)} the same, {sum(gain < 0 for gain in gains)} fewer, {sum(gain > 0 for gain in gains)} more"
        f" (at most {max(gains, default=0)} more); {spilled} spill more"
    )
    return int(options.slack is not None and (not rows or max(gains) > options.slack or spilled > 0))


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Times `ocelot check` beside Oclgrind, on copies of the kernels with smaller inputs. See README.md."""

import argparse
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from run import HERE, Failure, build_ocelot, build_opencl

# Oclgrind would take hours at the full sizes.
SMALLER = {
    "blackscholes": ("n = 4000003", "n = 10003"),
    "dot": ("n = 16000003, blocks = 1024", "n = 100003, blocks = 16"),
    "histogram": ("n = 24000003, blocks = 640", "n = 100003, blocks = 16"),
    "mandelbrot": ("width = 1200, height = 1000", "width = 60, height = 50"),
    "nbody": ("n = 8192", "n = 256"),
    "saxpy": ("n = 16000003", "n = 20003"),
    "scan": ("n = 4000003", "n = 10003"),
    "sgemm_naive": ("n = 680", "n = 56"),
    "sgemm_tiled": ("n = 680", "n = 56"),
    "spmv": ("rows = 1200003, band = 20000", "rows = 10003, band = 200"),
    "stencil": ("width = 4200, height = 3800", "width = 140, height = 130"),
    "transpose": ("width = 4200, height = 3800", "width = 210, height = 190"),
}
ALWAYS = "out-of-bounds,misaligned,use-after-free,barrier-divergence"
# The same checks, in Oclgrind's words and in Ocelot's.
CHECKS = {
    "accesses": ([], ALWAYS),
    "races": (["--data-races"], f"{ALWAYS},race"),
    "all": (["--data-races", "--uninitialized"], f"{ALWAYS},race,uninitialized"),
}


def shrink(name: str, folder: Path) -> Path:
    text, (full, small) = (HERE / "kernels" / f"{name}.cu").read_text(), SMALLER[name]
    if full not in text:
        raise Failure(f"{name}.cu has no '{full}'")
    (folder / f"{name}.cu").write_text(text.replace(full, small))
    return folder / f"{name}.cu"


def kernel_ms(command: list[str | Path]) -> float | None:
    """None if the tool crashes, finds something or spoils the result."""
    done = subprocess.run(command, check=False, capture_output=True, text=True, errors="replace")
    line = re.fullmatch(r"\w+ ok (\d+\.\d+)\n", done.stdout)
    is_clean = re.fullmatch(r"(ocelot check: no findings.*\n)?", done.stderr)
    return float(line[1]) if line and is_clean and not done.returncode else None


def compare(checks: str, peer: Path, own: Path, ocelot: Path, rounds: int) -> tuple[float | None, float]:
    flags, kinds = CHECKS[checks]
    theirs, ours = [], []
    for _ in range(rounds):
        theirs.append(kernel_ms(["oclgrind", *flags, peer]))
        if (ms := kernel_ms([ocelot, "check", f"--checks={kinds}", "--", own])) is None:
            raise Failure(f"{own.name} fails under ocelot check")
        ours.append(ms)
    return min(filter(None, theirs), default=None), min(ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ocelot-bin", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(SMALLER))
    arguments = parser.parse_args()
    if not shutil.which("oclgrind"):
        parser.error("oclgrind is not installed")
    ratios: dict[str, list[float]] = {checks: [] for checks in CHECKS}
    print(f"{'ms: Oclgrind / Ocelot':22}" + "".join(f"{checks:>26}" for checks in CHECKS))
    with tempfile.TemporaryDirectory() as temporary:
        for name in arguments.only:
            source = shrink(name, Path(temporary))
            peer = build_opencl(source, source.parent)
            own = build_ocelot(source, source.parent, arguments.ocelot_bin / "ocelot-ld")
            cells = []
            for checks, found in ratios.items():
                theirs, ours = compare(checks, peer, own, arguments.ocelot_bin / "ocelot", arguments.rounds)
                found += [theirs / ours] if theirs else []
                cells.append(f"{theirs:.0f} / {ours:.2f} = {theirs / ours:.0f}x" if theirs else f"fails / {ours:.2f}")
            print(f"{name:22}" + "".join(f"{cell:>26}" for cell in cells), flush=True)
    means = [f"{statistics.geometric_mean(found):.0f}x" if found else "" for found in ratios.values()]
    print(f"{'geometric mean':22}" + "".join(f"{mean:>26}" for mean in means))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measures how long Ocelot takes to compile, with the tools in PATH. Each figure is from one run with an empty cache.

sort     ocelot-ld on a CUB radix sort, against nvcc -c on its source; then a relink
growth   ptx2obj on generated kernels of each kind and size
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

REGISTERS = 8
LIVE_VALUES = 256

KERNEL = """.version 8.0
.target sm_80
.address_size 64
.visible .entry big(.param .u64 data) {{
.reg .pred %p; .reg .b32 %x, %t, %i, %own, %other, %r<{registers}>; .reg .b64 %base, %offset, %address;
.shared .align 4 .b8 tile[4096];
ld.param.u64 %base, [data]; cvta.to.global.u64 %base, %base;
mov.u32 %x, %tid.x; mul.wide.u32 %offset, %x, 4; add.u64 %address, %base, %offset;
mov.u32 %own, tile; mad.lo.u32 %own, %x, 4, %own; xor.b32 %other, %own, 4;
{body}
done: ret;
}}
"""


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


def mix(n: int, registers: int = REGISTERS) -> str:
    """Three instructions that no optimizer can fold into their neighbours."""
    a, b, c = (f"%r{(n + step) % registers}" for step in (0, 1, registers // 2 + 1))
    return f"mad.lo.u32 {a}, {a}, {2 * n + 3}, {b}; shr.u32 %t, {a}, {n % 13 + 3}; xor.b32 {c}, {c}, %t;"


def test(n: int) -> str:
    return f"setp.lt.u32 %p, %r{n % REGISTERS}, {n + 99};"


KINDS: dict[str, Callable[[int], str]] = {
    "straight": mix,
    "memory": lambda n: (
        f"ld.global.u32 %t, [%address+{4096 * n}]; add.u32 %r0, %r0, %t; {mix(n)} "
        f"st.global.u32 [%address+{4096 * n + 2048}], %r{n % REGISTERS};"
    ),
    "branches": lambda n: f"{test(n)} @%p bra skip{n}; {mix(n)} st.global.u32 [%address+{4096 * n}], %t; skip{n}:",
    "barriers": lambda n: (
        f"{mix(n)} st.shared.u32 [%own], %t; bar.sync 0; ld.shared.u32 %t, [%other]; add.u32 %r0, %r0, %t; bar.sync 0;"
    ),
    "exits": lambda n: f"{mix(n)} st.global.u32 [%address], %t; {test(n)} @%p bra done;",
    "loops": lambda n: (
        f"and.b32 %i, %r{n % REGISTERS}, 3; loop{n}: {mix(n)} sub.s32 %i, %i, 1; setp.ge.s32 %p, %i, 0; @%p bra loop{n};"
    ),
    "shuffles": lambda n: f"{mix(n)} shfl.sync.bfly.b32 %t, %t, {n % 31 + 1}, 31, -1; add.u32 %r0, %r0, %t;",
    "selects": lambda n: (
        f"{{ .reg .b32 %v; mov.u32 %v, {n}; {test(n)} @%p bra join{n}; mul.lo.u32 %v, %r0, %r1; join{n}: "
        f"xor.b32 %r{n % REGISTERS}, %r{(n + 1) % REGISTERS}, %v; }}"
    ),
    "live": lambda n: mix(n, LIVE_VALUES) + (" bar.sync 0;" if n % 100 == 0 else ""),
}


def steps(kind: str, instructions: int) -> Iterator[str]:
    for n in count():
        if instructions <= 0:
            return
        step = KINDS[kind](n)
        instructions -= step.count(";")
        yield step


def generate(kind: str, instructions: int) -> str:
    registers = LIVE_VALUES if kind == "live" else REGISTERS
    loads = [f"ld.global.u32 %r{i}, [%address+{4096 * i}];" for i in range(registers)]
    stores = [f"st.global.u32 [%address+{4096 * i}], %r{i};" for i in range(registers)]
    return KERNEL.format(registers=registers, body="\n".join([*loads, *steps(kind, instructions), *stores]))


def measure(command: list[str | Path], cache: Path) -> Cost:
    start = time.monotonic()
    process = subprocess.Popen(command, env={**os.environ, "XDG_CACHE_HOME": str(cache)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def time_sort(folder: Path, arguments: argparse.Namespace) -> None:
    source, program = Path(__file__).with_name("radix_sort.cu"), folder / "sort"
    link: list[str | Path] = ["ocelot-ld", *arguments.options, folder / "sort.o", "-o", program]
    commands: dict[str, list[str | Path]] = {
        "nvcc -c": ["nvcc", "-c", source, "-o", folder / "sort.o"],
        "ocelot-ld": link,
        "ocelot-ld again": link,
    }
    print("| Step | Wall (s) | CPU (s) | Memory (MB) |\n|---|---:|---:|---:|")
    for name, command in commands.items():
        cost = measure(command, folder / "cache")
        print(f"| `{name}` | {cost.wall:.2f} | {cost.cpu:.2f} | {cost.megabytes:.0f} |", flush=True)
    subprocess.run([program], check=True)


def time_growth(folder: Path, arguments: argparse.Namespace) -> None:
    sizes = arguments.sizes
    print("| Kind |", *(f"{size:,}: CPU (s), MB |" for size in sizes), "Growth |")
    print("|---|" + "---:|" * (len(sizes) + 1))
    for kind in arguments.kinds:
        costs = []
        for size in sizes:
            ptx = folder / f"{kind}-{size}.ptx"
            ptx.write_text(generate(kind, size), encoding="ascii")
            command = ["ptx2obj", *arguments.options, ptx, "-o", folder / "big.o"]
            costs.append(measure(command, ptx.with_suffix(".cache")))
        cells = (f"{cost.cpu:.1f}, {cost.megabytes:.0f} |" for cost in costs)
        print(f"| {kind} |", *cells, f"{costs[-1].cpu / costs[0].cpu:.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["sort", "growth"])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000], help="in PTX instructions")
    parser.add_argument("--targets", help="as for ptx2obj")
    arguments = parser.parse_args()
    arguments.options = [f"--targets={arguments.targets}"] if arguments.targets else []
    with tempfile.TemporaryDirectory() as folder:
        (time_sort if arguments.what == "sort" else time_growth)(Path(folder), arguments)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Runs seeded random kernels whose threads wait for each other, and compares the results with the known ones."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from compare_tiers import BATCH, OWN_TIER, THREAD_TIER, build, require_thread_tier, require_vector_tier, run, tiers_of
from protocols import Protocol, header

WAYS = {
    "default": ([], OWN_TIER),
    "thread": ([], THREAD_TIER),
    "alone": ([], {"OCELOT_THREADS": "1"}),
    "check": (["ocelot", "check", "--error-exitcode", "0", "--"], {}),
    "profile": (["ocelot", "profile", "--counts", "--"], {}),
}
THREAD_WORDS, SPARE_WORDS = 56, 1024  # Of the output, as in host.c.


def expected_line(kernel):
    """What host.c prints."""
    digest = 0
    for word in kernel.values + [0] * (len(kernel.values) * (THREAD_WORDS - 1) + SPARE_WORDS):
        digest = (digest ^ digest >> 29 ^ word) * 0x9E3779B97F4A7C15 % 2**64
    return f"0 {digest:016x}"


def check(seeds, arguments, folder, tiers):
    """Returns the runs that went wrong. One batch in four is for a GPU whose lanes are always in step."""
    old = seeds[0] // BATCH % 4 == 3
    kernels = [Protocol(f"seed{seed}", seed, old) for seed in seeds]
    ptx = header(old) + "".join(kernel.text() for kernel in kernels)
    build(ptx, arguments.compiler, [f"--targets={arguments.target}"], folder)
    launches = "\n".join(" ".join(map(str, (kernel.name, kernel.blocks, *kernel.block, 0, 0))) for kernel in kernels)
    wrong = []
    for way in arguments.ways.split(","):
        tool, settings = WAYS[way]
        done = run([*tool, "./host"], folder, input=launches, env=os.environ | settings)
        if way == "thread":
            require_thread_tier(done)
        else:
            tiers.update(tiers_of(done))
        results = zip(kernels, done.stdout.splitlines()[: len(kernels)], strict=True)
        wrong += [f"{kernel.name} ({way}): {got}" for kernel, got in results if got != expected_line(kernel)]
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help=f"the first kernel's seed, a multiple of {BATCH}")
    parser.add_argument("--count", type=int, default=BATCH, help="how many kernels to try")
    parser.add_argument("--target", default="native")
    parser.add_argument("--compiler", default="ptx2obj")
    parser.add_argument("--ways", default="default,thread,alone", help=f"some of {','.join(WAYS)}")
    parser.add_argument("--keep", type=Path, help="build in this folder, and leave the last batch there")
    arguments = parser.parse_args()
    tiers, failures, end = Counter(), [], arguments.seed + arguments.count
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for first in range(arguments.seed, end, BATCH):
            found = check(range(first, min(first + BATCH, end)), arguments, folder, tiers)
            print("".join(f"wrong: {line}\n" for line in found), end="", flush=True)
            failures += found
    print(f"{arguments.count} kernels, launches by tier: {dict(tiers)}, {len(failures)} wrong")
    if "default" in arguments.ways:
        require_vector_tier(tiers)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

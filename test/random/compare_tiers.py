#!/usr/bin/env python3
"""Runs seeded random kernels in their own tier and in the thread tier, and compares the results."""

import argparse
import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from blocks import BlockKernel
from kernels import EDGES, HEADER, Kernel
from matrices import MatrixKernel

HERE = Path(__file__).resolve().parent
BATCH = 5
OWN_TIER = {"OCELOT_LOG": "1"}
THREAD_TIER = {"OCELOT_LOG": "1", "OCELOT_TIER": "thread"}
ROWS = [(1, 1, 1), (5, 1, 1), (32, 1, 1), (33, 1, 1), (64, 1, 1), (100, 1, 1), (256, 1, 1)]
BOXES = [(7, 5, 3), (16, 2, 1), (16, 6, 2), (16, 3, 1), (8, 8, 1), (24, 4, 1), (32, 3, 1), (48, 2, 1), (2, 2, 9)]
BOXES += [(45, 2, 1), (1, 40, 1), (64, 4, 1), (16, 8, 2)]
CHOICES = {
    "gang": ["1", "8", "16", "32", "8x2", "16x2", "8x4", "64", "32x2", "16x4"],
    "loop-order": ["outer", "inner"],
    "gather": ["inline", "call", "instruction"],
    "prefetch": ["never"],
    "block-order": ["columns"],
    "chunk": ["1", "8"],
}


def tuning_for(kernels):
    entries = []
    for kernel in kernels:
        rng = random.Random(kernel.name + " tuned")
        choices = {key: rng.choice(["default", *values]) for key, values in CHOICES.items()}
        entries.append({"name": kernel.name, "choices": choices})
    return json.dumps({"format": "ocelot-tuning", "version": 1, "kernels": entries})


def launches_of(kernel):
    rng = random.Random(kernel.name)
    if isinstance(kernel, BlockKernel):
        yield from kernel.launches(rng)
        return
    for block in ROWS + BOXES * kernel.has_rows:
        if isinstance(kernel, MatrixKernel) and math.prod(block) % 32:
            continue
        n, bias = rng.randrange(100), rng.choice(EDGES) % 2**32
        yield " ".join(map(str, (kernel.name, rng.randint(1, 3), *block, n, bias)))


def run(command, folder, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, check=False, **options)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} ended with {done.returncode} in {folder}:\n{done.stderr[:3000]}")
    return done


def tiers_of(done):
    return re.findall(r"tier=(\w+)", done.stderr)


def require_thread_tier(done):
    if set(tiers_of(done)) != {"thread"}:
        sys.exit(f"OCELOT_TIER=thread did not give the thread tier:\n{done.stderr[:3000]}")


def require_vector_tier(tiers):
    """Some random kernels rightly take a slower tier."""
    if not tiers["vector"]:
        sys.exit("no launch took the vector tier")


def build(ptx, compiler, flags, folder):
    """Makes the program `host` in the folder."""
    (folder / "kernels.ptx").write_text(ptx)
    run([compiler, "kernels.ptx", "-o", "kernels.o", "--header", "kernels.h", *flags], folder)
    run(["cc", "-I.", "-c", HERE / "host.c"], folder)
    run(["ocelot-ld", "host.o", "kernels.o", "-o", "host"], folder)


def compare(seeds, arguments, folder, tiers):
    """Returns the launches that failed or differed."""
    kind = MatrixKernel if arguments.matrices else BlockKernel if arguments.blocks else Kernel
    kernels = [kind(f"seed{seed}", seed) for seed in seeds]
    flags = [f"--targets={arguments.target}", f"-O{arguments.optimize}"]
    if arguments.tuned:
        (folder / "kernels.tuning").write_text(tuning_for(kernels))
        flags += ["--tuning", "kernels.tuning"]
    build(HEADER + "".join(kernel.text() for kernel in kernels), arguments.compiler, flags, folder)
    launches = [launch for kernel in kernels for launch in launches_of(kernel)]
    own = run(["./host"], folder, input="\n".join(launches), env=os.environ | OWN_TIER)
    oracle = run(["./host"], folder, input="\n".join(launches), env=os.environ | THREAD_TIER)
    tiers.update(tiers_of(own))
    require_thread_tier(oracle)
    results = zip(launches, own.stdout.splitlines(), oracle.stdout.splitlines(), strict=True)
    return [f"{launch}: {got}, but {want}" for launch, got, want in results if got != want or not got.startswith("0 ")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first kernel's seed")
    parser.add_argument("--count", type=int, default=BATCH, help="how many kernels to try")
    parser.add_argument("--target", default="native")
    parser.add_argument("--optimize", type=int, default=3, choices=range(4))
    parser.add_argument("--compiler", default="ptx2obj")
    parser.add_argument("--blocks", action="store_true", help="make kernels whose blocks merge, or have one size")
    parser.add_argument("--tuned", action="store_true", help="give each kernel random choices, as tuning might")
    parser.add_argument("--matrices", action="store_true", help="try kernels with matrix instructions and cp.async")
    parser.add_argument("--keep", type=Path, help="build in this folder, and leave the last batch there")
    arguments = parser.parse_args()
    tiers, failures, end = Counter(), [], arguments.seed + arguments.count
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for first in range(arguments.seed, end, BATCH):
            found = compare(range(first, min(first + BATCH, end)), arguments, folder, tiers)
            print("".join(f"differs: {line}\n" for line in found), end="", flush=True)
            failures += found
    print(f"{arguments.count} kernels, launches by tier: {dict(tiers)}, {len(failures)} differed")
    if tiers["thread"] > tiers.total() / 2:
        sys.exit("most launches took the thread tier, so the comparison shows little")
    require_vector_tier(tiers)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

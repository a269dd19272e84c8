#!/usr/bin/env python3
"""Mutates PTX one token at a time, and holds ptx2obj against ptxas. Both must be in PATH.

No mutant may crash ptx2obj, and one that ptxas accepts may be called unsupported, but not malformed.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TOKEN = re.compile(r'\s+|"[^"\n]*"|\.[\w:]*\w|[\w$%]+|.')
UNSUPPORTED = re.compile(r"not supported|does not support|undefined|is not defined")
CONSTANTS = ["0", "1", "-1", "33", "0x100000000", "0f3F800000", "0d4000000000000000", "1.5", "WARP_SZ", "_", "(2*3)"]


def run(*command):
    """ptxas itself hangs on some mutants. The status is then 124."""
    return subprocess.run(["timeout", "20", *command], capture_output=True, text=True, errors="replace", check=False)


def ptxas_accepts(path):
    number, suffix = (re.findall(r"\.target\s+sm_(\d+)([af]?)", path.read_text()) or [("75", "")])[0]
    architecture = f"-arch=sm_{max(int(number), 75)}{suffix}"
    return run("ptxas", "-O0", "-c", architecture, path, "-o", "/dev/null").returncode == 0


def mutate(rng, tokens, modifiers):
    """Returns the text, and the number of the line that has changed."""
    tokens = list(tokens)
    places = [i for i, token in enumerate(tokens) if not token.isspace()]
    at = rng.choice(places)
    own, other = tokens[at], tokens[rng.choice(places)]
    if own.startswith("."):
        modifier = rng.choice(modifiers)
        tokens[at] = rng.choice(["", modifier, modifier, own + modifier, modifier + own, own + own, " " + own])
    else:
        constant = rng.choice(CONSTANTS)
        tokens[at] = rng.choice(["", other, constant, constant, f"{own}+1", f"-{own}", f"!{own}", f"{{{own}}}"])
    return "".join(tokens), "".join(tokens[:at]).count("\n")


def judge(path):
    """Returns whether ptx2obj compiled it, and what is wrong, if anything."""
    done = run("ptx2obj", "-O0", "--targets=native", "--emit=llvm", path, "-o", "/dev/null")
    message = done.stderr.partition("\n")[0]
    if done.returncode not in (0, 1) or "internal error" in done.stderr:
        return False, f"status {done.returncode}: {message}"
    if done.returncode and not UNSUPPORTED.search(message) and ptxas_accepts(path):
        return False, f"ptxas accepts it: {message}"
    return done.returncode == 0, None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="those that ptxas refuses are left out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000)
    args = parser.parse_args()
    texts = [re.sub(r"//.*", "", path.read_text()) for path in args.files if ptxas_accepts(path)]
    seeds = [TOKEN.findall(text) for text in texts]
    modifiers = sorted({token for tokens in seeds for token in tokens if token.startswith(".")})
    compiled = faults = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mutant.ptx")
        for seed in range(args.seed, args.seed + args.count):
            rng = random.Random(seed)
            text, line = mutate(rng, rng.choice(seeds), modifiers)
            path.write_text(text)
            is_compiled, fault = judge(path)
            compiled += is_compiled
            if fault:
                faults += 1
                Path(f"mutant-{seed}.ptx").write_text(text)
                print(
                    f"mutant-{seed}.ptx: {fault.replace(str(path), '')}", text.split("\n")[line], sep="\n", flush=True
                )
    print(f"{args.count} mutants of {len(seeds)} files: {compiled} compiled, {faults} faults")
    return faults != 0


if __name__ == "__main__":
    sys.exit(main())

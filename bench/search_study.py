#!/usr/bin/env python3
"""Counts the trials that random search and the model need to get within 5% of the optimum, on recorded results."""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

MARGIN = 1.05


def replay(spec: Path, recording: Path, folder: Path, *options: str) -> list[dict[str, Any]]:
    output = folder / "results.json"
    output.unlink(missing_ok=True)
    command = ["ocelot", "tune", str(spec), "--replay", str(recording), "-o", str(output), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    results: list[dict[str, Any]] = json.loads(output.read_text(encoding="utf-8"))["results"]
    return results


def as_t4(recording: Path, folder: Path) -> Path:
    """A CSV file has a column for each parameter, and then `ms`."""
    if recording.suffix != ".csv":
        return recording
    with recording.open(encoding="utf-8") as file:
        rows = [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]
    results = [{"times": {"runtimes": [row.pop("ms")]}, "configuration": row, "invalidity": "correct"} for row in rows]
    (folder / "converted.json").write_text(json.dumps({"results": results}), encoding="utf-8")
    return folder / "converted.json"


def study(spec: Path, recording: Path, seeds: int, folder: Path) -> float:
    """Prints a row, and returns its ratio."""
    everything = replay(spec, as_t4(recording, folder), folder, "--search=exhaustive", "--count=1e9")
    times = [result["measurements"][0]["value"] for result in everything if result["correctness"]]
    goal = MARGIN * min(times)
    # Only what a replay reads, which loads much sooner.
    brief = folder / "recording.json"
    kept = ("configuration", "invalidity", "measurements")
    brief.write_text(json.dumps({"results": [{key: r[key] for key in kept} for r in everything]}), encoding="utf-8")
    limits = ("--count=1e9", f"--good-enough={goal!r}")
    trials = [len(replay(spec, brief, folder, "--search=model", f"--seed={seed}", *limits)) for seed in range(seeds)]
    # Drawing without repeats, the place of the first good point has a known distribution.
    points, good = len(everything), sum(time <= goal for time in times)
    mean, median, missed = (points + 1) / (good + 1), 0, 1.0
    while missed > 0.5:
        missed *= 1 - good / (points - median)
        median += 1
    model = statistics.mean(trials)
    cells = f"{points} | {good} | {mean:.0f} | {median} | {model:.0f} | {statistics.median(trials):.0f}"
    print(f"| {recording.stem} | {cells} | {model / mean:.2f} |", flush=True)
    return model / mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="with times in milliseconds")
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--max-ratio", type=float, default=float("inf"), help="fail above this")
    arguments = parser.parse_args()
    print("| Recording | Points | Within 5% | Random: mean | median | Model: mean | median | Ratio of means |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        ratios = [study(arguments.spec, recording, arguments.seeds, Path(folder)) for recording in arguments.recordings]
    if max(ratios) > arguments.max_ratio:
        sys.exit(f"a ratio is above {arguments.max_ratio}")


if __name__ == "__main__":
    main()

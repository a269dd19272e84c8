#!/usr/bin/env python3
"""Draws the ratios in files from `run.py --json` as an SVG bar chart, on standard output."""

import argparse
import json
import math
from collections.abc import Iterator
from html import escape
from pathlib import Path

LABELS, PLOT, MARGIN, ROW, BAR, TOP = 130, 520, 50, 20, 14, 58
FASTER, SLOWER, INK, GRID = "#2a6fb0", "#d1651a", "#222", "#ddd"


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def draw(groups: list[tuple[str, dict[str, float]]]) -> Iterator[str]:
    """The axis is logarithmic and bars start at 1, so that twice as slow looks as large as twice as fast."""
    powers = [math.log2(ratio) for _, ratios in groups for ratio in ratios.values()]
    low, high = math.floor(min(*powers, -1)), math.ceil(max(*powers, 1))
    width, height = LABELS + PLOT + MARGIN, TOP + ROW * sum(len(ratios) + 2 for _, ratios in groups)

    def x_of(ratio: float) -> float:
        return LABELS + PLOT * (math.log2(ratio) - low) / (high - low)

    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
    yield f'font-size="13" fill="{INK}"><rect width="100%" height="100%" fill="white"/>'
    yield text(8, 20, "Ocelot's speed over that of the faster OpenCL runtime", weight="bold")
    for tick in (2.0**power for power in range(low, high + 1)):
        yield f'<path d="M{x_of(tick):.1f} {TOP - 8}V{height - ROW}" stroke="{INK if tick == 1 else GRID}"/>'
        yield text(x_of(tick), TOP - 14, f"{tick:g}x", "middle")
    y = TOP
    for title, ratios in groups:
        yield text(8, y + 11, title, weight="bold")
        for name, ratio in sorted(ratios.items(), key=lambda item: -item[1]):
            y += ROW
            left, right = sorted([x_of(1), x_of(ratio)])
            color = FASTER if ratio >= 1 else SLOWER
            yield text(LABELS - 8, y + 11, name, "end")
            yield f'<rect x="{left:.1f}" y="{y}" width="{right - left:.1f}" height="{BAR}" fill="{color}"/>'
            yield text(right + 5, y + 11, f"{ratio:.2f}")
        y += 2 * ROW
    yield "</svg>"


def read_group(path: Path) -> tuple[str, dict[str, float]]:
    results = json.loads(path.read_text())
    ratios = {name: workload["ratio"] for name, workload in results["workloads"].items()}
    return f"{path.stem}: mean {results['geomean']:.2f}", ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="each becomes a group, under its name")
    print("\n".join(draw([read_group(path) for path in parser.parse_args().files])))


if __name__ == "__main__":
    main()

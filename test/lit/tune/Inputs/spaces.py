"""Holds what `ocelot tune` tries against Python's own idea of each space."""

import itertools
import json
import math
import subprocess
from pathlib import Path


def search(parameters, conditions=(), options=(), points=None, cost=lambda point: 1.0, more=None, resume=False):
    """Returns the configurations that were tried, and the summary. `points` are those in the recording."""
    space = {"TuningParameters": parameters, "Conditions": [{"Expression": text} for text in conditions]}
    spec = {"ConfigurationSpace": space, "KernelSpecification": {"Language": "CUDA"}, **(more or {})}
    results = [{"configuration": p, "invalidity": "correct", "times": {"runtimes": [cost(p)]}} for p in points]
    Path("spec.json").write_text(json.dumps(spec))
    Path("recording.json").write_text(json.dumps({"results": results}))
    if not resume:
        Path("out.json").unlink(missing_ok=True)
    command = ["ocelot", "tune", "spec.json", "-o", "out.json", "--replay", "recording.json", *options]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "Tried" in run.stdout, run.stderr
    return [result["configuration"] for result in json.loads(Path("out.json").read_text())["results"]], run.stdout


def integers(names, values, **more):
    return [{"Name": name, "Type": "int", "Values": values, **more} for name in names]


def product(names, values):
    return [dict(zip(names, point)) for point in itertools.product(values, repeat=len(names))]


def keys(points):
    return sorted(tuple(point.values()) for point in points)


for kind, text in [
    ("int", "[1, 2, 4] + list(range(32, 128+1, 32)) + [0x10, 1_000, -2**2, 2**3**2, ~5, 9 // -2, -7 % 10, 1 << 40]"),
    ("int", "[a * b for a in range(1, 4) if a != 2 for b in (5, 7) if a < b]"),
    ("int", "sorted({3, 1, 3, 2}) + list(range(9, 3, -2)) + [sum(i for i in range(9)), len([0] * 11)]"),
    (
        "int",
        "[math.ceil(7 / 2), round(2.5), int(-3.9), abs(-8), min(9, 12), max([5, 6]), math.gcd(14, 21), [10, 11][-1]]",
    ),
    ("float", "0.1, 1e-3, 7 / 2, 7.5 // 2, -7.5 % 2, 2 ** -1, math.sqrt(2), float(9)"),
    ("string", "['float', \"unsigned int\"] + ['v' + str(i) for i in range(2)]"),
    ("bool", "[True, False]"),
]:
    expected = [{"p": value} for value in dict.fromkeys(eval(text, {"math": math}))]
    assert search([{"Name": "p", "Type": kind, "Values": text}], points=expected)[0] == expected, text

ALL = product("abcd", range(1, 6))
for conditions in [
    ["2 <= a * b <= 12 != c * 4", "not d in [2, 3] or a == d"],
    ["a % (b / c) == 0"],
    ["(a if b > 2 else -a) + 1 > c & 3 | 1", "d not in (1, 2) and d ^ 1 > 2"],
    ["all(x != d for x in [a, b])", "c > 1 and 12 % (c - 1) == 0"],
]:
    expected = [point for point in ALL if all(eval(text, dict(point)) for text in conditions)]
    for name in "exhaustive", "random", "model":
        tried, _ = search(integers("abcd", "range(1, 6)"), conditions, ["--search", name], ALL)
        assert keys(tried) == keys(expected), (conditions, name)

# Budgets. The same seed gives the same points, also across a resumption.
GRID, SPACE = product("ab", range(10)), integers("ab", "range(10)")


def bowl(point):
    return 1.0 + sum((value - 3) ** 2 for value in point.values())


fraction = {"Budget": [{"Type": "ConfigurationFraction", "BudgetValue": 0.07}]}
assert len(search(SPACE, points=GRID, more=fraction)[0]) == 7
assert len(search(SPACE, options=["--seconds=1e-9"], points=GRID)[0]) == 1
assert search(SPACE, [], ["--search=exhaustive", "--good-enough=2"], GRID, bowl)[0][-1] == {"a": 2, "b": 3}
for name in "random", "model":
    whole = search(SPACE, [], ["--search", name, "--count=30", "--seed=5"], GRID, bowl)[0]
    assert len(whole) == 30
    assert whole != search(SPACE, [], ["--search", name, "--count=30", "--seed=6"], GRID, bowl)[0]
    search(SPACE, [], ["--search", name, "--count=12", "--seed=5"], GRID, bowl)
    assert whole == search(SPACE, [], ["--search", name, "--count=30", "--seed=5"], GRID, bowl, resume=True)[0]

# Groups add up. The first point is missing from the recording, so it fails.
groups = integers("ab", "range(5)", Group="one") + integers("cd", "range(5)", Group="two")
tried, summary = search(groups, points=product("abcd", range(5))[1:], cost=bowl)
assert len(tried) == 50 and "Best: a=3 b=3 c=3 d=3" in summary, summary

# Only `b` matters.
summary = search(SPACE, points=GRID, cost=lambda point: 1.0 + point["b"])[1]
assert "\nb          [####################] 100%  10.00x\na          [                    ]   0%  1.00x" in summary

# Spaces far too large to list, with one condition over part or all of each. The last has only 715 points.
for names, values, condition, corner in [
    ("abcdefghi", "range(10)", "a + b < 9", 0),
    ("abc", "range(1000)", "a + b + c > 2900", 999),
    ("abcdefghi", "range(10)", "a + b + c + d + e + f + g + h + i > 76", 9),
]:
    known = dict.fromkeys(names, corner)
    for name in "exhaustive", "random", "model":
        tried, _ = search(integers(names, values), [condition], ["--search", name, "--count=10"], [known])
        assert len(set(keys(tried))) == 10 and all(eval(condition, dict(point)) for point in tried)

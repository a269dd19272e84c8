"""Prints each result of a T4 file on a line, after checking what the format requires."""

import json
import statistics
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    document = json.load(file)
assert document["schema_version"] == "1.0.0"
for result in document["results"]:
    correct = result["invalidity"] == "correct"
    assert result["correctness"] == correct
    assert len(result["measurements"]) == correct
    if correct:
        median = statistics.median(result["times"]["runtimes"])
        assert abs(result["measurements"][0]["value"] - median) <= 1e-9 * median
    print(*(f"{name}={value}" for name, value in result["configuration"].items()), result["invalidity"])

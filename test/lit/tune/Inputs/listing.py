"""Prints each result of a T4 file on a line, after checking what the format requires."""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    document = json.load(file)
assert document["schema_version"] == "1.0.0"
for result in document["results"]:
    correct = result["invalidity"] == "correct"
    assert result["correctness"] == correct
    assert len(result["measurements"]) == correct
    if correct:
        runs = sorted(result["times"]["runtimes"])
        assert result["measurements"][0]["value"] == runs[len(runs) // 4]
    print(*(f"{name}={value}" for name, value in result["configuration"].items()), result["invalidity"])

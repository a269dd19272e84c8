"""Sums up lit's JSON reports in one line, and fails unless tests ran and none of them failed."""

import json
import sys
from collections import Counter
from pathlib import Path

OUTCOMES = {"PASS": "passed", "UNSUPPORTED": "skipped", "EXCLUDED": "skipped"}


def outcomes(report: Path) -> list[str]:
    """A run that left no report counts as one failure."""
    if not report.exists():
        return ["failed"]
    return [OUTCOMES.get(test["code"], "failed") for test in json.loads(report.read_text())["tests"]]


def main(reports: list[Path]) -> int:
    counts = Counter(outcome for report in reports for outcome in outcomes(report))
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 0 if counts["passed"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))

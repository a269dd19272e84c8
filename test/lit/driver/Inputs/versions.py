"""Checks the versions in calls.def against those of the toolkit's cudaTypedefs.h."""

import re
import sys
from pathlib import Path

table, typedefs = (Path(path).read_text(encoding="utf-8") for path in sys.argv[1:])
known = set(re.findall(r"\*PFN_(cu\w+?)_v(\d+)", typedefs))
rows = re.findall(r"^[A-Z]+\((cu(?!Profiler)\w+?)(?:_v\d)?, (\d+)", table, re.MULTILINE)
assert len(rows) > 500 and len(set(rows)) == len(rows)
assert set(rows) <= known, set(rows) - known

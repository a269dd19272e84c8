"""usage: expect.py PTX JSON

Holds the counts of each line to its comment, `// counter=number ...`.
"""

import json
import re
import sys
from pathlib import Path

kernels = json.loads(Path(sys.argv[2]).read_text())["kernels"]
lines = {line["line"]: line for kernel in kernels for line in kernel["lines"]}
wrong = []
for number, text in enumerate(Path(sys.argv[1]).read_text().splitlines(), 1):
    for name, wanted in re.findall(r"(\w+)=(\d+)", text.partition("; //")[2]):
        if lines[number][name] != int(wanted):
            wrong.append(f"line {number}: {name} is {lines[number][name]}, not {wanted}")
for kernel in kernels:
    for name, total in kernel["counts"].items():
        for table in "lines", "instructions":
            if sum(row[name] for row in kernel[table]) != total:
                wrong.append(f"{kernel['name']}: the {table} do not add up to {name}")
sys.exit("\n".join(wrong) or None)

"""usage: marks.py SOURCE PROGRAM

Under `ocelot check`, the program must have exactly the findings that the source marks with `// BUG: KIND`. A race may be
reported on the line of either party. Given the argument `fixed`, it must have none.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def check(program, *arguments):
    report = Path(f"{program}.json")
    options = ["--leaks", "--deadlock-timeout=1", f"--json={report}"]
    status = subprocess.run(["ocelot", "check", *options, "--", program, *arguments], check=False).returncode
    return status, json.loads(report.read_text())["findings"]


source, program = sys.argv[1:]
lines = Path(source).read_text().splitlines()
marked = {
    (number, kind)
    for number, line in enumerate(lines, 1)
    for kinds in re.findall(r"// BUG: (.*)", line)
    for kind in kinds.split()
}
status, findings = check(program)
found = set()
for finding in findings:
    parties = [finding, *finding["notes"]] if finding["kind"] == "race" else [finding]
    places = {(party["line"], finding["kind"]) for party in parties if party.get("file") == source}
    assert places & marked, f"a false alarm: {finding}"
    found |= places
assert marked <= found, f"not found: {sorted(marked - found)}"
assert status == 1, status
assert check(program, "fixed") == (0, [])

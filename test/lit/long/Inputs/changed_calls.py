"""usage: changed_calls.py REPOSITORY TOOLKIT...

Derives the table of changed calls from the toolkits' headers, of which the last is CUDA 13's, and compares it with ours.
"""

import re
import subprocess
import sys
from pathlib import Path

Form = tuple[str, list[str]]


def forms_of(toolkit: str) -> tuple[int, dict[str, Form]]:
    """The major version, and for each call its type and the sizes of the structs that this names."""
    header = Path(toolkit, "include/cuda_runtime_api.h")
    clang = ["clang", "-w", "-fsyntax-only", "-x", "c", str(header), "-Xclang"]
    tree = subprocess.check_output([*clang, "-ast-dump"], text=True)
    layouts = subprocess.check_output([*clang, "-fdump-record-layouts-complete"], text=True)
    sizes = dict(re.findall(r"Layout\n +0 \| struct (\w+)\n.*?sizeof=(\d+)", layouts, re.DOTALL))
    calls = re.findall(r"FunctionDecl .* (cuda\w+) '([^']*)'", tree)
    version = int(re.findall(r"#define CUDART_VERSION +(\d+)", header.read_text(encoding="utf-8"))[0])
    return version // 1000, {
        name: (kind, [sizes.get(tag, "") for tag in re.findall(r"struct (\w+)", kind)]) for name, kind in calls
    }


root = Path(sys.argv[1])
table = (root / "lib/common/fatbin/changed_calls.def").read_text(encoding="utf-8")
listed = {name: {11: int(a), 12: int(b)} for name, a, b in re.findall(r"\nCHANGED\((\w+), \w+, (\d+), (\d+)", table)}
missing = re.findall(r"MISSING\((\w+)", (root / "rt/api/common/cudart.def").read_text(encoding="utf-8"))
*older, (_, newest) = map(forms_of, sys.argv[2:])
assert len(newest) > 300
for version, forms in older:
    for name in forms.keys() & newest.keys() - set(missing):
        has_own_form = listed.get(name, {}).get(version, 13) != 13
        gives_version = name in ("cudaRuntimeGetVersion", "cudaGetDriverEntryPoint")
        assert has_own_form == (forms[name] != newest[name] or gives_version), (version, name)

#!/usr/bin/env python3
"""Renews the tables of CUDA calls in docs/, or in the folder that is named, from the runtime's own tables."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MARK = "<!-- The rest is written by scripts/list_runtime_calls.py. -->\n"

# A call belongs to the first area whose pattern it matches.
AREAS = {
    "Compilers' own calls": r"^__|ConfigureCall|SetupArgument|^cudaLaunch$",
    "Graphics and external resources": r"EGL|GL[A-Z]|Graphics|VDPAU|External|NvSci|GPUDirect|Multicast",
    "Graphs": r"Graph|UserObject",
    "Arrays, textures and surfaces": r"Array|Tex|Surf|ChannelDesc",
    "Sharing between processes": r"Ipc|Export(Pointer|ToShareable)|Import",
    "Memory pools": r"Pool|MallocAsync|FreeAsync",
    "Streams and events": r"Stream|Event|HostFunc",
    "Kernels and occupancy": r"Launch|Func|Kernel|Occupancy|Library|Module|Link|Param",
    "Copies and fills": r"Memcpy|Memset",
    "Memory": r"^cu(da)?(Mem|Malloc|Free|Host|Pointer|GetSymbol)",
    "Contexts": r"^cu(?!da).*Ctx",
    "Devices and errors": r"",
}


def table(calls: list[str]) -> str:
    rows: dict[str, list[str]] = {area: [] for area in reversed(AREAS)}
    for call in calls:
        area = next(area for area, pattern in AREAS.items() if re.search(pattern, call))
        rows[area].append(f"`{call}`")
    lines = [f"| {area} | {', '.join(names)} |\n" for area, names in rows.items() if names]
    return "| Area | Calls |\n|---|---|\n" + "".join(lines)


def renew(manual: Path, *sources: Path) -> None:
    rows = re.findall(r"^(?!FORM)([A-Z]+)\((\w+),", "".join(map(Path.read_text, sources)), re.MULTILINE)
    # A call with several versions is listed once, as its newest fares.
    missing = {re.sub(r"_v\d$", "", name): macro == "MISSING" for macro, name in rows}
    text = manual.read_text().partition(MARK)[0] + MARK
    for is_missing, title in ((False, "Implemented"), (True, "Not supported")):
        calls = [call for call in missing if missing[call] == is_missing]
        text += f"\n### {title}: {len(calls)} calls\n\n{table(calls)}"
    manual.write_text(text)


def main() -> None:
    docs = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "docs"
    renew(docs / "runtime.md", ROOT / "rt/api/common/cudart.def", *sorted(ROOT.glob("rt/api/cudart/v*/*.def")))
    renew(docs / "driver.md", ROOT / "rt/api/cuda/calls.def")


if __name__ == "__main__":
    main()

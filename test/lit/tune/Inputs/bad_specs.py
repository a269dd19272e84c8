"""Spoils a good spec in many ways. Each must fail with a message that holds the given words."""

import subprocess
import sys
from pathlib import Path

CASES = [
    ('"General"', '"General', "this is not JSON"),
    ('"ConfigurationSpace"', '"Space"', "ConfigurationSpace: this key is missing"),
    ('"CUDA"', '"OpenCL"', "KernelSpecification.Language: 'OpenCL' is not supported"),
    ('"uint"', '"word"', "TuningParameters[1].Type: 'word'"),
    ('"Name": "BLOCK"', '"Name": "MODE"', "TuningParameters[1].Name: 'MODE' is defined twice"),
    ('"Name": "MODE"', '"Name": "a b"', "TuningParameters[0].Name: 'a b'"),
    ("range(7)", "[]", "TuningParameters[0].Values: 'MODE' has no values"),
    ("range(7)", "[0.5]", "TuningParameters[0].Values: item 0 is not of Type 'int'"),
    ("[64, 2048]", "[64, -1]", "TuningParameters[1].Values: item 1 is not of Type 'uint'"),
    ("range(7)", "[1, 2", "Values: expected ']' at the end"),
    ("range(7)", "range(10**12)", "Values: a list has more than"),
    ("range(7)", "[9**9**9]", "Values: a number is too large"),
    ("range(7)", "[0 for a in range(9999) for b in range(9999) if a < 0]", "Values: it takes too many steps"),
    ("range(7)", "(" * 5000 + "1" + ")" * 5000, "Values: it is nested too deeply"),
    ("range(7)", "1" + "+1" * 5000, "Values: it is nested too deeply"),
    ("range(7)", "__import__('os').system('touch injected')", "Values: unknown function '__import__'"),
    ('["MODE", "BLOCK"]', '["MODE", "TILE"]', "Conditions[0].Parameters[1]: unknown parameter 'TILE'"),
    ("BLOCK == 64 or", "TILE == 64 or", "Conditions[0].Expression: unknown parameter 'TILE'"),
    ("BLOCK == 64 or", "BLOCK < 'a' or", "Conditions[0].Expression: an operator does not fit"),
    ("BLOCK == 64 or", "BLOCK == 1 and", "Conditions[0].Expression: the space is empty"),
    ('"Type": "uint"', '"Group": "g", "Type": "uint"', "'MODE' and 'BLOCK' are in different groups"),
    ('"General"', '"Search": {"Name": "Luck"}, "General"', "Search.Name: expected Exhaustive, Random or Model"),
    ('"General"', '"Budget": [{"Type": "ConfigurationFraction", "BudgetValue": 2}], "General"', "[0].BudgetValue"),
    ('"General"', '"Budget": 5, "General"', "Budget: expected a list"),
    ("add.cu", "absent.cu", "KernelSpecification.KernelFile: there is no file 'absent.cu'"),
    ('{"X": "BLOCK"}', '{"X": "TILE"}', "LocalSize.X: unknown parameter 'TILE'"),
    ('{"X": "BLOCK"}', '"BLOCK"', "LocalSize: expected an object"),
    ("-std=c++17", "-Xcompiler=$(touch injected)", "CompilerOptions: '-Xcompiler=$(touch' is not among"),
    ('"Size": 1}', '"Size": "4 * BLOCK"}', "Arguments[4].Size: its value is not a number; here 'BLOCK' is the list"),
    ('"Size": 1}', '"Size": 1e15}', "Arguments[4].Size: 4000000000000000 bytes are too many"),
    (', "Size": 1}', "}", "Arguments[4].Size: this key is missing"),
    ('"Generator", "DataSource": "i"', '"Script", "DataSource": "i"', "Arguments[1].FillType: 'Script'"),
    ('"Generator", "DataSource": "i"', '"BinaryRaw", "DataSource": "in.bin"', "Arguments[1].DataSource: there is no"),
    ('"Generator", "DataSource": "i"', '"BinaryRaw", "DataSource": "add.cu"', "Size asks for 16384"),
    ('"TargetName": "out"', '"TargetName": "o"', "ReferenceArguments[0].TargetName: no Vector argument is named 'o'"),
    ('"SideBySideComparison"', '"Glance"', "ReferenceArguments[0].ValidationMethod: expected"),
    # These show only once the kernel is compiled.
    ('"Type": "int32", "MemoryType": "Scalar"', '"Type": "int64", "MemoryType": "Scalar"', "Arguments[3]: it has 8"),
    (
        '"int32", "MemoryType": "Scalar"',
        '"float", "MemoryType": "Scalar"',
        "Arguments[3]: the kernel's parameter is an",
    ),
    ('"Name": "bias"', '"Name": "bios"', "Arguments[2]: the source has no variable 'bios'"),
    ("add<float>", "sum", "KernelSpecification.KernelName: 'sum' is not the name of one kernel"),
]

good = Path(sys.argv[1]).read_text(encoding="utf-8")
for old, new, words in CASES:
    assert old in good, old
    Path("bad.json").write_text(good.replace(old, new, 1), encoding="utf-8")
    command = ["ocelot", "tune", "bad.json", "-o", "out.json", "--compiler=clang", "--count=1"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 1 and words in run.stderr, (new[:80], run.returncode, run.stderr)

#!/usr/bin/env bash
# usage: scripts/fuzz.sh SECONDS [TARGET...]
# Builds the fuzzers of test/fuzz in build/fuzz, and runs each for that long. It needs a finished build for its seeds,
# and Debian's libclang-rt-22-dev. The corpus stays for the next run. Findings are saved as build/fuzz/TARGET-*.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:?usage: scripts/fuzz.sh SECONDS [TARGET...]}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(sed -nE 's/^ocelot_add_fuzzer\((\w+).*/\1/p' test/fuzz/CMakeLists.txt)
work=build/fuzz
seeds=$work/seeds
inputs=test/lit/Inputs
PATH=$PWD/build/bin:$(llvm-config-22 --bindir):$PATH

seed_ptx() {
    local file
    while read -r file; do
        # Some tests use macros. Without comments, mutations land on code.
        cc -E -P -x c -undef -w -Itest/lit/instructions/Inputs "$file" -o "$seeds/ptx/${file//\//-}" 2>/dev/null || true
    done < <(find test/lit -name '*.ptx')
    # The words of the opcode table, which mutations would seldom spell.
    grep -oE '\b[a-zL][a-zA-Z0-9_:]+' lib/frontend/ops.def | sort -u | sed 's/.*/".&"/' >$seeds/ptx.words
}

seed_specs() {
    cp examples/tuning/*.json test/lit/tune/Inputs/*.json $seeds/spec
    printf '%s\n' '[2**i for i in range(1, 9, 2) if i % 3] + [a // b, a << 2, -c]' 'max(a, 1) if "x" in ("x", "y") else ~b' \
        '1 < ceil(c * 1e3 / 7) <= 0x40 and not abs(min([a, b])) or int(c) & 3' | split -l 1 - $seeds/expression/
}

seed_binaries() {
    ptx2obj -O0 --targets=x86-64 $inputs/squares.ptx -o $seeds/object/squares.o
    llvm-objcopy --dump-section .ocelot_fatbin=$seeds/container/squares $seeds/object/squares.o /dev/null
    bash $inputs/clang-cuda.sh $inputs/answer.cu $seeds/object/answer.o
    cc -shared -s -nostdlib $seeds/object/answer.o -o $seeds/object/answer.so
    llvm-ar rc $seeds/object/both.a $seeds/object/{squares,answer}.o
    command -v nvcc >/dev/null || return 0
    for mode in none speed size; do
        nvcc -fatbin -arch=sm_80 --compress-mode=$mode $inputs/answer.cu -o $seeds/fatbin/$mode
    done
    nvcc -shared -Xcompiler -fPIC,-s -cudart shared $inputs/answer.cu -o $seeds/object/nvcc.so
}

if [[ ! -d $seeds ]]; then
    mkdir -p $seeds/{config,container,expression,fatbin,object,ptx,spec}
    split-file test/lit/run/configure.test $seeds/config
    seed_ptx
    seed_specs
    seed_binaries
fi

CC=clang cmake -B $work -G Ninja --log-level=WARNING -DOCELOT_FUZZ=ON -DOCELOT_SANITIZE=address,undefined
status=0
for target in "${targets[@]}"; do
    cmake --build $work --target "fuzz-$target"
    mkdir -p "$work/corpus/$target" "$seeds/$target"
    words=()
    [[ ! -f $seeds/$target.words ]] || words=(-dict="$seeds/$target.words")
    "$work/test-bin/fuzz-$target" -max_total_time="$seconds" -timeout=20 -max_len=40000 -rss_limit_mb=2048 "${words[@]}" \
        -verbosity=0 -print_final_stats=1 -artifact_prefix="$work/$target-" "$work/corpus/$target" "$seeds/$target" ||
        status=1
done
exit $status

#!/usr/bin/env bash
# usage: scripts/sanitize.sh [--quick] [LIT-OPTIONS]
# Runs the tests under AddressSanitizer and UBSan in build/address, and those of the runtime under ThreadSanitizer in
# build/thread. It needs a finished build. --quick runs only some of each.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ${1-} == --quick ]]; then
    shift
    address_tests=(
        test/lit/{frontend,transforms,runtime/*.c,instructions/{calls,variables,warps}.ptx,driver/{contexts,modules,work}.c}
        test/lit/{check/races.cu,debug/ptx.ptx,link/archives.test,profile/flow.ptx,tools/bad-input.test,tune/bad-specs.test}
    )
    thread_tests=(test/lit/{runtime/{{blocks,exit,printf}.c,streams.cu},driver/{contexts,soak,work}.c})
else
    address_tests=(test/lit)
    thread_tests=(test/lit/{driver/*.{c,cu},grids,runtime})
fi

# gcc 12's sanitizers fail to start where the kernel spreads addresses over 32 bits.
fixed_addresses=(setarch --addr-no-randomize)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()

# Without optimization a build is quick, and keeps every access. Reports need only line tables.
build() {
    cmake -B "build/$1" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-g1 \
        -DOCELOT_SANITIZE="$2"
    "${fixed_addresses[@]}" ninja -C "build/$1" --quiet "${@:3}"
}

run_tests() {
    "${fixed_addresses[@]}" lit-22 --succinct --verbose --no-progress-bar --timeout 1200 \
        --param build="build/$1" --output "build/$1/results.json" "${@:2}" || true
}

rm -f build/{address,thread}/results.json

build address address,undefined
run_tests address "$@" "${address_tests[@]}"

# Only the runtime is sanitized. The tools find it beside themselves.
build thread thread lib/libocelot.so standins
cp -a --remove-destination build/{bin,include,libexec} build/thread
cp -a --remove-destination build/lib/libocelot-tune.so* build/thread/lib
run_tests thread "$@" "${thread_tests[@]}"

python3 scripts/count_results.py build/{address,thread}/results.json

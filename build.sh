#!/usr/bin/env bash
# Installs what is missing, configures and builds. The tools land in build/bin.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
    cat <<'END'
usage: ./build.sh [example | test | test-all] [CMAKE-OPTIONS]

  (nothing)  install missing Debian packages, configure and build
  example    the same, then build and run the examples
  test       the same, then run the tests
  test-all   the same, then also the long ones: other CUDA toolkits, many random kernels, and sanitizers
END
}

packages=(
    bison clang-22 cmake flex g++ gcc libdw-dev libedit-dev libelf-dev libjansson-dev liblz4-dev libmpfr-dev libomp-22-dev
    libxxhash-dev libzstd-dev lld-22 llvm-22-dev make ninja-build
)
test_packages=(
    dpkg-dev file gdb groff-base libamdhip64-dev libopenmpi-dev llvm-22-tools openmpi-bin pkgconf python3 python3-psutil qemu-user
)

explain_needs() {
    cat >&2 <<'END'

Ocelot could not be configured. It needs x86-64 Linux and the following, which this script installs only on Debian:

  programs    gcc, g++, CMake 3.25 or later, Ninja, make, Flex, Bison
  LLVM 22     with its headers, clang, lld and libomp; -DLLVM_CONFIG=PATH names its llvm-config
  libraries   libelf, libdw, libedit, Jansson, zstd, LZ4 and xxHash, with their headers
  for tests   lit, FileCheck, Python 3 with psutil, and MPFR with its headers
END
    exit 1
}

run_examples() {
    make --no-print-directory -C examples run
}

# usage: run_lit REPORT LIT-OPTIONS
run_lit() {
    mkdir -p build/test
    rm -f "$1"
    lit-22 --succinct --verbose --no-progress-bar --param build=build --output "$@" || true
}

# Both end with a line such as "12 passed, 0 failed, 3 skipped".
run_tests() {
    run_lit build/test/results.json --timeout 600 test/lit
    python3 scripts/count_results.py build/test/results.json
}

run_all_tests() {
    scripts/install-toolkits.sh build/toolkits || true
    run_lit build/test/results.json --timeout 600 test/lit
    run_lit build/test/long.json --timeout 7200 --param long test/lit/long
    scripts/sanitize.sh || true
    python3 scripts/count_results.py build/test/{results,long}.json build/{address,thread}/results.json
}

goal=build
case "${1-}" in
example | test | test-all) goal=$1 && shift ;;
-h | --help) usage && exit 0 ;;
"" | -D*) ;;
*) usage >&2 && exit 2 ;;
esac

if [[ $goal == test* ]]; then
    packages+=("${test_packages[@]}")
fi
scripts/install-packages.sh "${packages[@]}"

# A build folder that was configured in another place is of no use.
if [[ -f build/CMakeCache.txt && ! $(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' build/CMakeCache.txt) -ef . ]]; then
    rm build/CMakeCache.txt
fi
CMAKE_GENERATOR=Ninja cmake -B build --log-level=WARNING "$@" || explain_needs
cmake --build build --parallel "$(nproc)"

case $goal in
example) run_examples ;;
test) run_tests ;;
test-all) run_all_tests ;;
esac

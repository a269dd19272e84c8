#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, or says how to.
set -euo pipefail

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

has_llvm() {
    apt-cache show llvm-22-dev >/dev/null 2>&1
}

llvm_advice=(
    "apt does not offer LLVM 22. On Debian 12 it comes from the bookworm-security suite: add that suite's"
    "\"main\" component to apt's sources (see \"man sources.list\"), and run this again. On another"
    "distribution, add the LLVM project's own apt packages, or build with an LLVM 22 from elsewhere:" ""
    "    cmake -B build -G Ninja -DLLVM_CONFIG=PATH && cmake --build build"
)

# Whoever needs a package that is not there says so.
command -v dpkg-query >/dev/null || exit 0

missing=()
for package in "$@"; do
    if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
        missing+=("$package")
    fi
done
((${#missing[@]})) || exit 0

if (($(id -u) != 0)); then
    advice=("Some packages are missing. Install them, and run this again:" ""
        "    sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}")
    has_llvm || advice+=("" "${llvm_advice[@]}")
    fail "${advice[@]}"
fi

echo "Installing ${missing[*]}"
# One unreachable source fails the update, although the others may have all that is needed.
apt-get update -qq || true
has_llvm || fail "${llvm_advice[@]}"
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends -o Dpkg::Use-Pty=0 "${missing[@]}"

#!/usr/bin/env bash
# usage: simulate.sh PREFIX SOURCE THREADS
# Runs the IR for an AMD GPU on this machine, with waves of 64 and of 32. waves.c stands in for the intrinsics, and
# x86's GS segment for shared memory.
set -euo pipefail
here=$(dirname "$0")
cc -E -x c -undef -I"$here/../../instructions/Inputs" "$2" -o "$1.ptx"
for machine in gfx942:64 gfx1100:32; do
    ptx2obj --targets="${machine%:*}" --emit=llvm --remarks "$1.ptx" -o - | ocelot-opt number-blocks |
        sed -E '/^target /d; s/amdgpu_kernel //; s/addrspace\(3\)/addrspace(256)/g; s/ immarg//g
                s/@llvm\.amdgcn\./@amdgcn./g; s/^(attributes #[0-9]+ =).*/\1 { nounwind }/' >"$1.ll"
    llc -O0 -relocation-model=pic -filetype=obj "$1.ll" -o "$1.o"
    cc -O1 -Wall -Wextra -Werror -I"$here/../../../../include" -DWAVE_SIZE="${machine#*:}" -DTHREADS="$3" \
        "$here/waves.c" "$1.o" -o "$1.run"
    "$1.run"
done

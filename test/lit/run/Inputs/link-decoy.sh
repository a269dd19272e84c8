#!/usr/bin/env bash
# usage: link-decoy.sh ARGUMENTS...
# Links as `nvcc -cudart shared` does, against ./decoy/libcudart.so.13, whose every call aborts.
set -eu
if [[ ! -d decoy ]]; then
    mkdir decoy
    for name in cuda{Malloc,Memcpy,LaunchKernel,GetLastError} __cuda{Push,Pop}CallConfiguration \
        __cudaRegister{FatBinary,FatBinaryEnd,Function,Var} __cudaUnregisterFatBinary; do
        echo "void $name(void) { __builtin_abort(); }"
    done | cc -x c - -shared -fPIC -Wl,-soname,libcudart.so.13,--default-symver -o decoy/libcudart.so.13
fi
cc "$@" decoy/libcudart.so.13 "-Wl,--disable-new-dtags,-rpath,$PWD/decoy"

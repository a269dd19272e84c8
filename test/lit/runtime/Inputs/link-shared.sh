#!/usr/bin/env bash
# usage: link-shared.sh SONAME OBJECT OUTPUT [FLAGS]
# Links as against NVIDIA's shared runtime of that name. The library that it makes for this has nothing that works.
set -eu
llvm-nm -u -j "$2" | sed -n 's/^cuda.*/void &(void) { __builtin_abort(); }/p' |
    cc -x c - -shared -fPIC "-Wl,-soname,$1,--default-symver" -o "decoy-$1"
# shellcheck disable=SC2086
cc ${LDFLAGS-} "$2" "./decoy-$1" -o "$3" "${@:4}"

#!/usr/bin/env bash
# usage: planted.sh SOURCE PROGRAM [NVCC FLAGS...]
set -eu
here=$(dirname "$0")
ocelot-nvcc -g --targets=x86-64 -I"$here" "${@:3}" "$1" -o "$2"
python3 "$here/marks.py" "$1" "$2"

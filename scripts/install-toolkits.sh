#!/usr/bin/env bash
# usage: install-toolkits.sh FOLDER
# Installs the other CUDA toolkits that test/lit/long needs: the nvcc of 12.9, and the runtimes of three releases.
set -euo pipefail
folder=$(realpath -m "$1")

if [[ ! -x $folder/nvcc-12/bin/nvcc ]]; then
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Installing CUDA 12 needs micromamba, mamba or conda." >&2
        exit 1
    fi
    "$conda" create --yes --quiet --prefix "$folder/nvcc-12" --override-channels --channel conda-forge \
        cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-driver-dev cuda-cccl
fi

# conda-forge has no headers of CUDA 11. Those in NVIDIA's wheels include some of nvcc's.
for package in nvidia-cuda-runtime-cu11==11.8.89 nvidia-cuda-runtime-cu12==12.0.146 nvidia-cuda-runtime==13.5.76; do
    release=${package##*=}
    target=$folder/${release%.*}
    if [[ ! -d $target/include ]]; then
        if [[ ! -x $folder/python/bin/pip ]]; then
            "$(dirname "$0")/install-packages.sh" python3-venv
            python3 -m venv "$folder/python"
        fi
        "$folder/python/bin/pip" install --quiet --no-deps --target "$target" "$package"
        mv "$target"/nvidia/*/{lib,include} "$target"
        cp -r "$folder/nvcc-12/targets/x86_64-linux/include/crt" "$target/include"
    fi
done

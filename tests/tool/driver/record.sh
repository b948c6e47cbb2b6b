#!/bin/bash
# Records what calls.cpp prints. Run it on a machine with an sm_90 GPU: record.sh [OUTPUT_FOLDER]
# calls.txt is from an H100 with CUDA 13.0.
set -euo pipefail
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

nvcc -std=c++17 -cudart none "$here/calls.cpp" -lcuda -ldl -o "$work/calls"
"$work/calls" >"${1:-$here}/calls.txt"

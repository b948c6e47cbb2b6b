#!/bin/bash
# Records what the programs here print. Run it on a machine with an sm_90 GPU: record.sh [OUTPUT_FOLDER]
# The files in recorded/ are from an H100 with CUDA 13.0.
set -euo pipefail
here=$(dirname "$0")
out=${1:-$here/recorded}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

jobs=()
for source in "$here"/programs/*.cu; do
  name=$(basename "$source" .cu)
  { nvcc -std=c++17 -gencode arch=compute_90a,code=sm_90a "$source" -o "$work/$name" -lcuda &&
    "$work/$name" >"$out/$name.txt"; } &
  jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit $status

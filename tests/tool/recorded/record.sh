#!/bin/bash
# Records what the programs here print. Run it on a machine with an sm_90 GPU: record.sh [OUTPUT_FOLDER]
# The .txt files beside it are from an H100 with CUDA 13.0. runtime_calls_cuda12.txt is with the runtime of 12.9.
set -euo pipefail
here=$(dirname "$0")
out=${1:-$here}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

record() { # output name, source name, nvcc flags
  nvcc -std=c++17 -arch=sm_90 "${@:3}" "$here/$2.cu" -o "$work/$1" && "$work/$1" >"$out/$1.txt"
}

record_generated() { # output name, first seed, count, nvcc flags
  python3 "$here/generate_kernels.py" "$2" "$3" "$work/$1.cu"
  nvcc -std=c++17 -arch=sm_90 "${@:4}" -I"$here" "$work/$1.cu" -o "$work/$1" && "$work/$1" >"$out/$1.txt"
}

jobs=()
for name in instructions cooperation language runtime_calls algorithms fusion argument_checks capture_rules graph_rules; do
  record $name $name & jobs+=($!)
done
record fusion_off fusion -fmad=false & jobs+=($!)
record graph_rules_per_thread graph_rules --default-stream=per-thread & jobs+=($!)
record language_debug language -G & jobs+=($!)
record cooperation_debug cooperation -G & jobs+=($!)
record_generated generated 0 60 & jobs+=($!)
record_generated generated_unfused 3000 24 -fmad=false & jobs+=($!)
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit $status

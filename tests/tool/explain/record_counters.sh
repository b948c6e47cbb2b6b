#!/usr/bin/env bash
# Records Nsight Compute's counters for programs/NAME.cu in counters/NAME.csv. Needs an sm_90 GPU, nvcc, ncu and awk.
# Usage: record_counters.sh NAME...    The name triton stands for ../python/scripts/counted.py.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

names=global_load_requests,global_load_sectors,global_store_requests,global_store_sectors
names+=,shared_load_wavefronts,shared_store_wavefronts,local_load_sectors,local_store_sectors
metrics=$(printf '%s.sum,' l1tex__t_{requests,sectors}_pipe_lsu_mem_global_op_ld \
  l1tex__t_{requests,sectors}_pipe_lsu_mem_global_op_st l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{ld,st} \
  l1tex__t_sectors_pipe_lsu_mem_local_op_{ld,st})

for name in "$@"; do
  program=(python3 ../python/scripts/counted.py)
  if [[ $name != triton ]]; then
    program=("$work/$name")
    nvcc -std=c++17 -O3 -arch=sm_90 -lineinfo -I../hardware/programs "programs/$name.cu" -o "$work/$name"
  fi
  ncu --clock-control none --cache-control none --csv --page raw --print-units base \
    --metrics "${metrics%,}" --log-file "$work/$name.csv" "${program[@]}" > /dev/null
  awk -v names="$names" -v metrics="${metrics%,}" -f to_counters.awk "$work/$name.csv" > "counters/$name.csv"
done

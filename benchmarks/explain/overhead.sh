#!/usr/bin/env bash
# How much longer `warpmem explain` takes than `warpmem run`, and its memory at ten times the accesses. Needs no GPU.
# Usage: overhead.sh [BUILD_FOLDER]. Fails if a workload takes more than 2.5 times as long.
set -euo pipefail
bin=${1:-build}/bin

# Sets `best` to the least milliseconds of five runs, and `memory` to the peak in MiB.
measure() {
  best=
  for _ in 1 2 3 4 5; do
    local start=${EPOCHREALTIME/[.,]/}
    memory=$("$bin/warpmem" "$1" "$bin/explain_overhead" -- "$2" "$3" 2> /dev/null)
    local took=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
    if [[ -z $best ]] || ((took < best)); then best=$took; fi
  done
}

status=0
printf '%-10s %8s %11s %6s %22s\n' workload 'run, ms' 'explain, ms' ratio 'MiB at 1 and 10 rounds'
for workload in product stream rows gather histogram; do
  small=$("$bin/warpmem" explain "$bin/explain_overhead" -- "$workload" 1 2> /dev/null)
  measure run "$workload" 10
  plain=$best
  measure explain "$workload" 10
  ratio=$((100 * best / plain))
  printf '%-10s %8d %11d %3d.%02d %22s\n' "$workload" "$plain" "$best" $((ratio / 100)) $((ratio % 100)) "$small, $memory"
  if ((ratio > 250)); then status=1; fi
done
exit $status

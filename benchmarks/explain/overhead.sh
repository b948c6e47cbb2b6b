#!/usr/bin/env bash
# How much longer `warpmem explain` takes than `warpmem run`, and its memory at ten times the accesses. Needs no GPU.
# Usage: overhead.sh [BUILD_FOLDER]. Fails if a workload takes more than 5 times as long.
set -euo pipefail
bin=${1:-build}/bin

# Sets `took` to the milliseconds of one run, and `memory` to its peak in MiB.
measure() {
  local start=${EPOCHREALTIME/[.,]/}
  memory=$("$bin/warpmem" "$1" "$bin/explain_overhead" -- "$2" "$3" 2> /dev/null)
  took=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
}

status=0
printf '%-10s %8s %11s %6s %22s\n' workload 'run, ms' 'explain, ms' ratio 'MiB at 1 and 10 rounds'
for workload in product stream rows gather histogram; do
  measure explain "$workload" 1
  small=$memory plain=0 best=0
  for _ in 1 2 3 4 5; do # in turn, so that other load on the machine falls on both
    measure run "$workload" 10
    plain=$((plain == 0 || took < plain ? took : plain))
    measure explain "$workload" 10
    best=$((best == 0 || took < best ? took : best))
  done
  ratio=$((100 * best / plain))
  printf '%-10s %8d %11d %3d.%02d %22s\n' "$workload" "$plain" "$best" $((ratio / 100)) $((ratio % 100)) "$small, $memory"
  if ((ratio > 500)); then status=1; fi
done
exit $status

#!/bin/sh
# instructions.sh SOURCE NVCC [FLAGS...]: each architecture's kernels use its wide instructions, and no stack frame.
set -eu
source=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# has KERNEL PATTERN
has() {
  awk -v name="$1" '/\.entry/ { inside = index($0, name) } inside' "$work"/*.ptx | grep -qE -- "$2" ||
    { echo "sm_$arch: $1 has no $2"; exit 1; }
}

for arch in 75 80 90 120; do
  if ! "$1" --list-gpu-code | grep -qx "sm_$arch"; then
    echo "sm_$arch: skipped, since this toolkit lacks it"
    continue
  fi
  "$@" -arch="sm_$arch" -Werror all-warnings -cubin -Xptxas -v --keep --keep-dir "$work" -o "$work/out" "$source" 2>"$work/log" ||
    { cat "$work/log"; exit 1; }
  grep -q ' 0 bytes stack frame' "$work/log"
  if grep -B1 ' [1-9][0-9]* bytes stack frame' "$work/log"; then exit 1; fi
  has transform_kernel 'ld\.shared\.v4'
  has transform_kernel 'st\.shared\.v4'
  has move_aligned_kernel 'ld\.global\.nc\.v4'
  has sequence_kernel 'st\.global\.v4'
  has primitives 'ld\.global\.nc\.v4'
  case $arch in
    75) has transform_kernel 'ld\.global\.v4' && has transform_kernel 'st\.global\.v4' ;;
    80) has transform_kernel 'cp\.async\.cg' && has transform_kernel 'st\.global\.v4' ;;
    *) for kernel in transform_kernel sequence_kernel; do
      has $kernel 'cp\.async\.bulk\.shared' && has $kernel 'cp\.async\.bulk\.global'
    done ;;
  esac
  # ptxas can turn a bulk load into a call of the driver, which only the machine code shows.
  if grep -ao '__cuda_syscall[a-z_]*' "$work/out"; then exit 1; fi
  if [ "$arch" != 75 ]; then
    has sequence_kernel 'cp\.async\.cg'
    has primitives 'st\.global\.L2::cache_hint\.v4'
    has primitives 'prefetch\.global\.L2::evict_last'
  fi
  # An output may be an input, so these must not load through the non-coherent path.
  for kernel in transform_kernel sequence_kernel; do
    if awk -v name=$kernel '/\.entry/ { inside = index($0, name) } inside' "$work"/*.ptx | grep 'ld\.global\.nc'; then exit 1; fi
  done
  echo "sm_$arch: as expected"
done

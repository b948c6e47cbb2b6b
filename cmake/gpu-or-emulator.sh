#!/bin/sh
# gpu-or-emulator.sh WARPMEM ARCH PROGRAM [ARGS...]
# Runs PROGRAM on the GPU if there is one, and else under `warpmem run`. WARPMEM_EMULATE=1 forces the latter, and
# WARPMEM_CHECK=1 makes it `warpmem check`.
tool=$1 arch=$2 program=$3
shift 3
if [ -z "$tool" ] || { [ -z "${WARPMEM_EMULATE:-}" ] && nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }; then
  exec "$program" "$@"
fi
command=run
[ -z "${WARPMEM_CHECK:-}" ] || command=check
exec "$tool" "$command" --arch "$arch" "$program" -- "$@"

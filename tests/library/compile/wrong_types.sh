#!/bin/sh
# wrong_types.sh SOURCE NVCC [FLAGS...]: compiling SOURCE must fail, with each message that it lists after "says:".
set -eu
source=$1
shift
if output=$("$@" -arch=sm_90 -ptx -o /dev/null -Xcudafe --error_limit=1000 "$source" 2>&1); then
  echo "$source compiled"
  exit 1
fi
sed -n 's|.*// says: ||p' "$source" | while read -r message; do
  printf '%s\n' "$output" | grep 'static assertion failed' | grep -qF -- "$message" || { echo "missing: $message"; exit 1; }
  echo "refused: $message"
done

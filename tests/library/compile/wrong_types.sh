#!/bin/sh
# wrong_types.sh SOURCE NVCC [FLAGS...]: compiling SOURCE must give one error for each message that it lists after
# "says:", and no others.
set -eu
source=$1
shift
if output=$("$@" -arch=sm_90 -ptx -o /dev/null -Xcudafe --error_limit=1000 "$source" 2>&1); then
  echo "$source compiled"
  exit 1
fi
errors=$(printf '%s\n' "$output" | grep ': error')
sed -n 's|.*// says: ||p' "$source" | while read -r message; do
  printf '%s\n' "$errors" | grep 'static assertion failed' | grep -qF -- "$message" || { echo "missing: $message"; exit 1; }
  echo "refused: $message"
done
[ "$(printf '%s\n' "$errors" | wc -l)" = "$(grep -c '// says: ' "$source")" ] || { printf 'too many errors:\n%s\n' "$errors"; exit 1; }

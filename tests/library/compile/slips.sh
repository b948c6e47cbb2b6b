#!/bin/sh
# slips.sh SOURCE NVCC [FLAGS...]: each line of SOURCE warns with the message after its "says:", no other line warns,
# and the documented macro silences them all.
set -eu
source=$1
shift
output=$("$@" -arch=sm_90 -ptx -o /dev/null "$source" 2>&1)
# Each warning, after the line of SOURCE that led to it.
found=$(printf '%s\n' "$output" | awk -v source="$source" '/warning/ { text = $0 }
  text && match($0, "at line [0-9]+ of " source) { split(substr($0, RSTART), words); print words[3], text; text = "" }')
grep -n '// says: ' "$source" | sed 's|:.*// says:||' | while read -r line message; do
  printf '%s\n' "$found" | grep "^$line " | grep -qF -- "$message" || { echo "line $line does not warn"; exit 1; }
done
[ "$(printf '%s\n' "$output" | grep -c ': warning')" = "$(grep -c '// says: ' "$source")" ] || { echo "$output"; exit 1; }
"$@" -DWARPMEM_NO_STEP_WARNINGS -Werror all-warnings -arch=sm_90 -ptx -o /dev/null "$source"

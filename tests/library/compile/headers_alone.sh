#!/bin/sh
# headers_alone.sh 'HEADER;HEADER...' NVCC [FLAGS...]
set -eu
headers=$1
shift
IFS=';'
for header in $headers; do
  echo "$header"
  "$@" -arch=sm_90 -Werror all-warnings -ptx -o /dev/null -x cu /dev/null -include "$header"
done

#!/bin/sh
# adoption.sh SOURCE BUILD NVCC: a program outside the checkout runs through find_package, FetchContent and -I alone.
set -eu
source=$1 build=$2 nvcc=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$source/tests/project/consumer" "$work/app"

echo "== install from the tarball, and move the prefix"
cpack --config "$build/CPackConfig.cmake" -G TGZ -B "$work/packages" >/dev/null
tar -xzf "$work"/packages/*.tar.gz -C "$work"
prefix="$work/moved prefix"
mv "$work"/warpmem-* "$prefix"
tool=$prefix/bin/warpmem
if [ ! -x "$tool" ]; then
  tool=""
  nvidia-smi -L >/dev/null 2>&1 || { echo "skipped: there is no GPU, and the tool is not built"; exit 77; }
fi
run() { sh "$source/cmake/gpu-or-emulator.sh" "$tool" sm_90 "$1" | grep -x "$2"; }

# Both CMake routes share a build folder, so that the compilers are examined once.
build_app() {
  cmake -S "$work/app" -B "$work/build" -G Ninja -DCMAKE_CUDA_COMPILER="$nvcc" "$@" >/dev/null
  cmake --build "$work/build" --clean-first
}

echo "== find_package"
build_app -DCMAKE_PREFIX_PATH="$prefix"
ctest --test-dir "$work/build" --output-on-failure --no-tests=error -Q

echo "== FetchContent, where the tool's dependencies cannot be found"
mkdir "$work/repository"
cp -r "$source/CMakeLists.txt" "$source/cmake" "$source/include" "$work/repository"
git -C "$work/repository" -c init.defaultBranch=main init -q
git -C "$work/repository" add -A
git -C "$work/repository" -c user.name=test -c user.email=test@example.invalid commit -qm copy
build_app -DWARPMEM_URL="file://$work/repository" -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON --no-warn-unused-cli
run "$work/build/app" 'values: 1 8 15'

echo "== -I alone, with the whole library"
"$nvcc" -std=c++17 -arch=sm_75 -cudart shared -I "$prefix/include" "$work/app/app.cu" -o "$work/plain"
libraries=$(sed -n 's/^CUDA_cudart_LIBRARY:FILEPATH=\(.*\)\/.*/\1/p' "$build/CMakeCache.txt")
(
  export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
  run "$work/plain" 'sums: 14 77'
  if [ -n "$tool" ]; then
    "$tool" explain "$work/plain" --json "$work/report.json" >/dev/null 2>&1
    grep -q 'warpmem::.*_kernel' "$work/report.json"
  fi
)

if command -v dpkg-shlibdeps >/dev/null && [ -z "${CONDA_PREFIX:-}" ]; then
  echo "== the Debian package"
  cpack --config "$build/CPackConfig.cmake" -G DEB -B "$work/packages" >/dev/null
  dpkg-deb -c "$work"/packages/*.deb | grep usr/include/warpmem/warpmem.cuh
else
  echo "skipped: the Debian package needs dpkg-dev and Debian's libraries"
fi

#!/usr/bin/env bash
# Installs what is missing, builds in build/default, and runs the demo or the tests.
set -euo pipefail

usage="usage: [Kokkos_ROOT=prefix] scripts/quickstart.sh demo|test [CMake options]"
job=${1:-}
if [[ $job != demo && $job != test ]]; then
  echo "$usage" >&2
  exit 2
fi
shift

if [[ -n ${Kokkos_ROOT:-} ]]; then
  Kokkos_ROOT=$(realpath "$Kokkos_ROOT")
  export Kokkos_ROOT
fi

cd "$(dirname "$0")/.."
source scripts/packages.sh
[[ -z ${Kokkos_ROOT:-} ]] || kokkos_packages=()
install_packages "${build_packages[@]}" "${kokkos_packages[@]}"

# CMake's cache remembers the Kokkos that it found, so another Kokkos needs a new one.
build=build/default
mkdir -p "$build"
if [[ ! -f $build/kokkos_root || $(<"$build/kokkos_root") != "${Kokkos_ROOT:-}" ]]; then
  rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
fi
echo "${Kokkos_ROOT:-}" >"$build/kokkos_root"
# The demo compiles only the types that the program uses, which takes half as long.
types=(-UQUINTET_ENABLE_{FLOAT,OFFSET_INT64})
[[ $job == test ]] || types=(-DQUINTET_ENABLE_{FLOAT,OFFSET_INT64}"=OFF")
cmake --preset default "${types[@]}" -DQUINTET_NATIVE=ON "$@"

# CMake passes over a prefix with no Kokkos in it, and takes another.
found=$(sed -n 's/^Kokkos_DIR:[A-Z]*=//p' "$build/CMakeCache.txt")
if [[ -n ${Kokkos_ROOT:-} && $found/ != "$Kokkos_ROOT"/* ]]; then
  echo "Kokkos_ROOT is $Kokkos_ROOT, but no Kokkos is installed there: CMake found $found." >&2
  rm "$build/kokkos_root"
  exit 1
fi

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
if [[ $job == test ]]; then
  cmake --build --preset default
  exec ctest --preset default
fi

cmake --build --preset default --target quintet_cli
show() {
  printf '\n$ %s\n' "$build/bin/quintet $*"
  "$build/bin/quintet" "$@"
}
show spmv gen:grid3d27:64 --check
show spmv gen:rmat:18:16 --check
show sptrsv gen:grid3d27:64 --lower --check
show spgemm gen:rmat:13:8 --check
printf '%s\n' '%%MatrixMarket matrix coordinate real general' '262144 1 2' '1 1 1' '1000 1 2' >"$build/x.mtx"
show spmspv gen:rmat:18:16 "$build/x.mtx" --check
show bfs gen:rmat:18:16 --check
show conv gen:lidar:120000 --voxel 0.05 --check
printf '\nNow try your own matrix: %s spmv A.mtx --check\n' "$build/bin/quintet"

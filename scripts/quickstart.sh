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

packages=(g++ cmake ninja-build libcli11-dev nlohmann-json3-dev libgtest-dev libbenchmark-dev libarchive-dev)
if [[ -z ${Kokkos_ROOT:-} ]]; then
  # Kokkos Kernels links BLAS and LAPACK, but its package does not always bring them.
  packages+=(libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev libblas-dev liblapack-dev)
else
  Kokkos_ROOT=$(realpath "$Kokkos_ROOT")
  export Kokkos_ROOT
fi

cd "$(dirname "$0")/.."
source scripts/packages.sh
install_packages "${packages[@]}"

# CMake's cache remembers the Kokkos that it found, so another Kokkos needs a new one.
build=build/default
mkdir -p "$build"
if [[ ! -f $build/kokkos_root || $(<"$build/kokkos_root") != "${Kokkos_ROOT:-}" ]]; then
  rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
fi
echo "${Kokkos_ROOT:-}" >"$build/kokkos_root"
cmake --preset default "$@"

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

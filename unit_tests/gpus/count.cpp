// Prints how many GPUs this process may use. Kokkos is not started, as it aborts if there are none.
#include <Kokkos_Core.hpp>
#include <iostream>

int main() {
  int count = 0;
#ifdef KOKKOS_ENABLE_HIP
  const bool is_known = hipGetDeviceCount(&count) == hipSuccess;
#else
  const bool is_known = cudaGetDeviceCount(&count) == cudaSuccess;
#endif
  std::cout << (is_known ? count : 0);
}

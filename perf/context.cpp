#include "context.hpp"

#include <cstdlib>
#include <quintet/config.hpp>
#include <quintet/error.hpp>
#include <quintet/model.hpp>

#include "harness.hpp"
#include "inputs.hpp"
#include "reference/inputs.hpp"

#ifdef QUINTET_HAS_KOKKOS_KERNELS
#include <KokkosKernels_config.h>
#endif
#ifdef QUINTET_HAS_MKL
#include <mkl_version.h>
#endif

namespace quintet::perf {
namespace {

std::string dotted(int version) {
  return detail::concat(version / 10000, '.', version / 100 % 100, '.', version % 100);
}

/// No input's name has a slash, so each ends with one.
template <class Names>
void add_set(const std::string& key, const Names& names) {
  std::string list;
  for (const auto& name : names) list += detail::concat(name, '/');
  if (!list.empty()) benchmark::AddCustomContext(key, list);
}

}  // namespace

std::string command_line(int argc, char** argv) {
  std::string line;
  for (const char* name : {"QUINTET_DATA", "QUINTET_INPUTS", "QUINTET_CLOUDS", "QUINTET_PROFILE",
                           "OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES"}) {
    const char* value = std::getenv(name);
    if (value != nullptr) line += detail::concat(name, '=', reference::shell_quoted(value), ' ');
  }
  for (int i = 0; i < argc; ++i)
    line += detail::concat(i > 0 ? " " : "", reference::shell_quoted(argv[i]));
  return line;
}

void add_context(const std::string& command) {
  using benchmark::AddCustomContext;
  const Exec exec;
  AddCustomContext("command", command);
  AddCustomContext("device", device_profile(exec).device);
  AddCustomContext("profile", device_profile(exec).source);
  AddCustomContext("execution_space", Exec::name());
  AddCustomContext("threads", std::to_string(exec.concurrency()));
  AddCustomContext("quintet", QUINTET_VERSION);
  AddCustomContext("kokkos", dotted(KOKKOS_VERSION));
#ifdef KOKKOSKERNELS_VERSION
  AddCustomContext("kokkos_kernels", dotted(KOKKOSKERNELS_VERSION));
#endif
#ifdef QUINTET_HAS_MKL
  AddCustomContext("mkl", detail::concat(__INTEL_MKL__, '.', __INTEL_MKL_UPDATE__));
#endif
#ifdef CUDART_VERSION
  AddCustomContext("cuda", detail::concat(CUDART_VERSION / 1000, '.', CUDART_VERSION % 1000 / 10));
#endif
#ifdef QUINTET_HAS_CUSPARSE
  AddCustomContext("cusparse", dotted(loaded_cusparse_version()));
#endif
  std::vector<std::string> meshes;
  std::vector<std::string> files;
  for (const Input& input : selected_inputs()) {
    if (!input.file.empty()) (input.set == Set::mesh ? meshes : files).push_back(input.name);
  }
  add_set("large_set", large_set);
  add_set("product_set", product_set);
  add_set("mesh_set", meshes);
  add_set("files", files);
}

}  // namespace quintet::perf

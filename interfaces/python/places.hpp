// Where a call runs: on the host, or on a stream that the caller names by its handle.
#pragma once

#include <map>
#include <quintet/workspace.hpp>

#include "arrays.hpp"
#include "interfaces/c/kokkos.hpp"

namespace quintet::python {

using Stream = std::uintptr_t;

template <class ExecType>
struct Place {
  using Exec = ExecType;

  Exec exec;
  Workspace workspace;  // for convolution
};

/// Calls take turns, since a plan, an instance and a workspace each serve one at a time.
inline std::recursive_mutex turns;

template <class Exec>
Place<Exec>& place_of(Stream stream) {
  // Never destroyed, since their streams may have been by then.
  static auto& places = *new std::map<Stream, Place<Exec>>;
  if (const auto found = places.find(stream); found != places.end()) return found->second;
  c::start_kokkos();
  if constexpr (std::is_same_v<Exec, HostExec>) {
    return places[stream];
  } else {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python's libraries give a stream as a number
    const Exec exec = c::on_stream(reinterpret_cast<void*>(stream));
    return places.emplace(stream, Place<Exec>{exec, {}}).first->second;
  }
}

/// Returns use(place), with other Python threads free to run.
template <class Exec, class Use>
auto run_on(Stream stream, const Use& use) {
  const nb::gil_scoped_release released;
  const std::scoped_lock lock(turns);
  return use(place_of<Exec>(stream));
}

inline void require_gpu_build(bool is_gpu) {
  if (is_gpu && !c::has_device) {
    throw DeviceError(
        "the arrays are on a GPU, but this Quintet was built for the host: install it with "
        "Kokkos_ROOT set to a Kokkos for GPUs");
  }
}

template <class Use>
auto run_on(bool is_gpu, Stream stream, const Use& use) {
  require_gpu_build(is_gpu);
  return is_gpu ? run_on<DeviceExec>(stream, use) : run_on<HostExec>(0, use);
}

template <class Exec, class Plan>
std::function<std::string()> reporter_of(const std::shared_ptr<Plan>& plan) {
  return [=] { return run_on<Exec>(0, [&](auto& /*place*/) { return concat(plan->report()); }); };
}

template <class Exec, class Plan>
std::function<void(Stream)> checker_of(const std::shared_ptr<Plan>& plan) {
  return
      [=](Stream stream) { run_on<Exec>(stream, [&](auto& place) { plan->check(place.exec); }); };
}

void bind_plans(nb::module_& core);
void bind_builders(nb::module_& core);
void bind_conv(nb::module_& core);

}  // namespace quintet::python

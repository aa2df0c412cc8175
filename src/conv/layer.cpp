// A layer checks its calls, and keeps the choice for its latest map.
#include <quintet/conv.hpp>

#include "conv/checks.hpp"
#include "conv/model/decision.hpp"
#include "conv/options.hpp"
#include "conv/product.hpp"
#include "conv/types.hpp"
#include "matrix/plan_checks.hpp"
#include "runtime/public_call.hpp"
#include "runtime/report.hpp"

namespace quintet::detail::conv {

template <class Exec, class Scalar>
struct Layer<Exec, Scalar>::State {
  struct Latest {
    std::uint64_t serial;
    MapFeatures features;
    Decision decision;
  };

  PlanMemory storage;
  Product<Exec, Scalar> product;
  std::array<Index, 3> shape;
  ConvOptions options;
  Workspace workspace;
  DeviceProfile profile;
  int device;
  std::string device_name;
  double build_seconds;
  std::optional<Latest> latest = std::nullopt;

  const Map& usable(const Exec& exec, const Map* given) const {
    const Map& map = built_map(given);
    require_device(exec, device);
    require_device(exec, map.summary.output->device);
    if (map.summary.volume != shape[0]) {
      throw ShapeError("the layer has weights for ", shape[0], " offsets, but the map's kernel, ",
                       map.summary.options.kernel_size, ", has ", map.summary.volume);
    }
    return map;
  }

  const Choice& choice_for(const Exec& exec, const Map& map) {
    map.note_reader(exec);
    if (!latest || latest->serial != map.serial) {
      const Workspace for_trials;
      const Decision decision =
          decide({map.features, product.features(), profile}, options, device_name,
                 [&](const Choice& choice) { return product.time(exec, for_trials, map, choice); });
      prepare_map(exec, product.features().backend, workspace, map, decision.choice);
      latest = {map.serial, map.features, decision};
    }
    return latest->decision.choice;
  }
};

// Not defaulted, or HIP would compile it for the device too.
template <class Exec, class Scalar>
Layer<Exec, Scalar>::Layer() noexcept : state_(nullptr) {}

template <class Exec, class Scalar>
Layer<Exec, Scalar>::Layer(Layer&&) noexcept = default;

template <class Exec, class Scalar>
auto Layer<Exec, Scalar>::operator=(Layer&&) noexcept -> Layer& = default;

template <class Exec, class Scalar>
Layer<Exec, Scalar>::~Layer() = default;

template <class Exec, class Scalar>
Layer<Exec, Scalar>::Layer(const Exec& exec, const Weights<Scalar>& weights,
                           const ConvOptions& options) {
  public_call("quintet::conv::plan", [&] {
    const Kokkos::Timer timer;
    require_valid(options);
    const auto [offsets, inputs, outputs] = weights.extents;
    if (offsets < 1 || offsets > max_kernel_volume) {
      throw ShapeError("there are weights for ", offsets, " offsets, but a kernel has from 1 to ",
                       max_kernel_volume);
    }
    if (inputs == 0 && outputs > 0) {
      throw ShapeError("the weights have no input channels, so the ", outputs,
                       " output channels would ignore the cloud: give a cloud with no features one "
                       "channel of ones");
    }
    if (inputs * outputs > 0) Device<Exec>::require_reachable(exec, weights.data, "the weights");

    PlanMemory storage;
    const Workspace workspace = options.workspace.value_or(Workspace());
    Context<Exec> context(exec, resolve_backend<Exec>(options.backend), workspace, &storage);
    const Product<Exec, Scalar> product(context, weights, options.allow_tf32);
    if (const int most = product.features().block_tiles * tile_rows;
        most > 0 && options.block_rows > most) {
      throw ArgumentError("block_rows is ", options.block_rows,
                          ", but this device has shared memory for ", most);
    }
    state_ = std::make_unique<State>(State{std::move(storage), product, weights.extents, options,
                                           workspace, profile_for(exec, options.profile),
                                           Device<Exec>::id(exec),
                                           Device<Exec>::properties(exec).name, timer.seconds()});
    // So that similar maps are timed only once.
    if (options.autotune && !options.tuning) state_->options.tuning.emplace();
  });
}

template <class Exec, class Scalar>
std::array<Index, 3> Layer<Exec, Scalar>::shape() const {
  return built(state_).shape;
}

template <class Exec, class Scalar>
void Layer<Exec, Scalar>::prepare(const Exec& exec, const Map* map) const {
  public_call("quintet::conv::prepare", [&] {
    State& layer = built(state_);
    layer.choice_for(exec, layer.usable(exec, map));
  });
}

template <class Exec, class Scalar>
void Layer<Exec, Scalar>::forward(const Exec& exec, const Map* map,
                                  const Tensor<const Scalar>& input, const Tensor<Scalar>& output,
                                  const Finish<Scalar>& finish) const {
  public_call("quintet::conv::forward", [&] {
    State& layer = built(state_);
    require_operands(exec, layer.usable(exec, map), layer.product.features(), input, output,
                     finish);
    const Choice& choice = layer.choice_for(exec, *map);
    Context<Exec> context(exec, layer.product.features().backend, layer.workspace, nullptr);
    layer.product.run(
        context, *map, choice, input.features,
        {output.features, finish.residual.features, finish.scale, finish.bias, finish.relu});
  });
}

template <class Exec, class Scalar>
Report Layer<Exec, Scalar>::report() const {
  const State& layer = built(state_);
  if (!layer.latest) throw StateError("the layer has not been prepared for any map");
  Report report =
      start_report("conv", Exec::name(), layer.profile, layer.product.features().backend,
                   layer.build_seconds, layer.storage.bytes());
  explain(report, layer.latest->features, layer.product.features(), layer.latest->decision);
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar) template class Layer<Exec, Scalar>;
#define QUINTET_INSTANTIATE_FLOAT(Exec) QUINTET_INSTANTIATE(Exec, float)
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE_FLOAT)
QUINTET_FOR_16_BIT(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv

// A layer checks its calls, and keeps the choice for its latest map.
#include <quintet/conv.hpp>

#include "conv/checks.hpp"
#include "conv/model/decision.hpp"
#include "conv/options.hpp"
#include "conv/product.hpp"
#include "conv/types.hpp"
#include "runtime/plan_state.hpp"

namespace quintet::detail::conv {

namespace {

template <class Exec, class Scalar>
LoadedWeights<Exec, Scalar> load_weights(const Exec& exec, PlanState<Exec>& plan,
                                         const Workspace& workspace, const Weights<Scalar>& weights,
                                         const ConvOptions& options) {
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

  Context<Exec> context(exec, plan.backend, workspace, &plan.memory);
  const LoadedWeights<Exec, Scalar> product(context, weights, options.allow_tf32);
  if (const int most = product.features().block_tiles * tile_rows;
      most > 0 && options.block_rows > most) {
    throw ArgumentError("block_rows is ", options.block_rows,
                        ", but this device has shared memory for ", most);
  }
  return product;
}

}  // namespace

template <class Exec, class Scalar>
struct LayerImpl<Exec, Scalar>::State : PlanState<Exec> {
  struct Latest {
    std::uint64_t serial;
    MapFeatures features;
    Decision decision;
  };

  State(const Exec& exec, const Weights<Scalar>& weights, const ConvOptions& given)
      : PlanState<Exec>(exec, Family::conv, given.backend),
        options(given),
        workspace(given.workspace.value_or(Workspace())),
        product(load_weights<Exec, Scalar>(exec, *this, workspace, weights, given)),
        shape(weights.extents),
        profile(profile_for(exec, given.profile)),
        device_name(Device<Exec>::properties(exec).name) {
    // So that similar maps are timed only once.
    if (options.autotune && !options.tuning) options.tuning.emplace();
  }

  ConvOptions options;
  Workspace workspace;
  LoadedWeights<Exec, Scalar> product;
  std::array<Index, 3> shape;
  DeviceProfile profile;
  std::string device_name;
  std::optional<Latest> latest = std::nullopt;

  const Map& usable(const Exec& exec, const Map* given) const {
    const Map& map = built_map(given);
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

template <class Exec, class Scalar>
LayerImpl<Exec, Scalar>::LayerImpl(const Exec& exec, const Weights<Scalar>& weights,
                                   const ConvOptions& options)
    : state_(build_plan<State>("quintet::conv::plan", exec, weights, options)) {}

template <class Exec, class Scalar>
std::array<Index, 3> LayerImpl<Exec, Scalar>::shape() const {
  return state_->shape;
}

template <class Exec, class Scalar>
void LayerImpl<Exec, Scalar>::prepare(const Exec& exec, const Map* map) const {
  use_plan("quintet::conv::prepare", exec, state_,
           [&](State& layer) { layer.choice_for(exec, layer.usable(exec, map)); });
}

template <class Exec, class Scalar>
void LayerImpl<Exec, Scalar>::forward(const Exec& exec, const Map* map,
                                      const Tensor<const Scalar>& input,
                                      const Tensor<Scalar>& output,
                                      const EpilogueArrays<Scalar>& epilogue) const {
  use_plan("quintet::conv::forward", exec, state_, [&](State& layer) {
    require_operands(exec, layer.usable(exec, map), layer.product.features(), input, output,
                     epilogue);
    const Choice& choice = layer.choice_for(exec, *map);
    Context<Exec> context(exec, layer.product.features().backend, layer.workspace, nullptr);
    layer.product.run(context, *map, choice, input.features,
                      {output.features, epilogue.residual.features, epilogue.scale, epilogue.bias,
                       epilogue.relu});
  });
}

template <class Exec, class Scalar>
Report LayerImpl<Exec, Scalar>::report() const {
  const State& layer = *state_;
  if (!layer.latest) throw StateError("the layer has not been prepared for any map");
  Report report = layer.start_report("conv", layer.profile);
  explain(report, layer.latest->features, layer.product.features(), layer.latest->decision);
  return report;
}

#define QUINTET_INSTANTIATE(Exec, Scalar) template class LayerImpl<Exec, Scalar>;
#define QUINTET_INSTANTIATE_FLOAT(Exec) QUINTET_INSTANTIATE(Exec, float)
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE_FLOAT)
QUINTET_FOR_16_BIT(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv

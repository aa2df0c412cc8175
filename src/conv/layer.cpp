// A convolution layer: it loads its weights, chooses an algorithm for each new map, and runs that.
#include <quintet/conv.hpp>
#include <quintet/detail/timing.hpp>

#include "conv/algorithms.hpp"
#include "conv/operands.hpp"
#include "conv/reduce_rows.hpp"
#include "conv/trials.hpp"
#include "conv/types.hpp"
#include "conv/weight_gradient.hpp"
#include "model/option_checks.hpp"
#include "runtime/plan_state.hpp"

namespace quintet {

std::string_view to_string(ConvAlgorithm algorithm) {
  return detail::conv::Algorithms::name_of(algorithm, "ConvAlgorithm");
}

}  // namespace quintet

namespace quintet::detail::conv {
namespace {

void require_valid(const ConvOptions& options) {
  constexpr int most_padding = 1000;
  require_common(options);
  require_among("gather_tile", options.gather_tile, tile_sizes);
  require_among("scatter_tile", options.scatter_tile, tile_sizes);
  require_among("block_rows", options.block_rows, block_sizes);
  require_within("padding_percent", options.padding_percent.value_or(0), most_padding);
}

template <class Exec, class Scalar>
LoadedWeights<Exec, Scalar> load_weights(const Exec& exec, PlanState<Exec>& plan,
                                         const Workspace& workspace,
                                         const WeightArray<const void>& weights,
                                         const ConvOptions& options) {
  require_valid(options);
  const auto [offsets, inputs, outputs] = weights.shape();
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
  const auto loaded = keep_weights<Scalar>(context, weights, options.allow_tf32);
  if (const int most = loaded.features.block_tiles * tile_rows;
      most > 0 && options.block_rows > most) {
    throw ArgumentError("block_rows is ", options.block_rows,
                        ", but this device has shared memory for ", most);
  }
  return loaded;
}

template <class Exec>
void prepare_map(const Exec& exec, Backend backend, const Workspace& workspace, const Map& map,
                 const Choice& choice) {
  Algorithms::visit(choice.algorithm,
                    [&](auto row) { row.prepare(exec, backend, workspace, map, choice); });
}

template <class Exec, class Scalar>
void convolve(Context<Exec>& context, const LoadedWeights<Exec, Scalar>& weights, const Map& map,
              const Choice& choice, const DenseArray<const Scalar>& input,
              Results<Scalar> results) {
  if (results.output.rows == 0 || results.output.cols == 0) return;
  results.is_vectorised = is_vectorised(results);
  Algorithms::visit(choice.algorithm,
                    [&](auto row) { row.run(context, weights, map, choice, input, results); });
}

/// The seconds of one call, on features of its own, with temporaries from `workspace`.
template <class Exec, class Scalar>
double time_choice(const Exec& exec, const Workspace& workspace,
                   const LoadedWeights<Exec, Scalar>& weights, const Map& map,
                   const Choice& choice) {
  prepare_map(exec, weights.features.backend, workspace, map, choice);
  const auto run_once = [&](bool is_first) {
    Context<Exec> context(exec, weights.features.backend, workspace, nullptr);
    const auto array = [&](Index rows, Index cols) {
      return DenseArray<Scalar>{context.template temporary<Scalar>(rows * cols), rows, cols, cols,
                                1};
    };
    const DenseArray<Scalar> x = array(map.features.inputs, weights.features.inputs);
    if (is_first) fill(exec, "quintet::conv::trial", x.rows * x.cols, x.data, Scalar(1.0F));
    convolve<Exec, Scalar>(context, weights, map, choice, {x.data, x.rows, x.cols, x.cols, 1},
                           {array(map.features.outputs, weights.features.outputs)});
  };
  bool is_first = true;
  return seconds_per_call(exec, model::trial_batch_seconds,
                          [&] { run_once(std::exchange(is_first, false)); });
}

}  // namespace

template <class Exec, class Scalar>
struct LayerImpl<Exec, Scalar>::State : PlanState<Exec> {
  struct Latest {
    std::uint64_t serial;
    MapFeatures features;
    Choice choice = {};
    std::optional<model::Decision<Choice>> decision = std::nullopt;  // with a tuning
  };

  State(const Exec& exec, const Weights& weights, const ConvOptions& given)
      : PlanState<Exec>(exec, Family::conv, given.backend),
        options(given),
        workspace(given.workspace.value_or(Workspace())),
        loaded(load_weights<Exec, Scalar>(exec, *this, workspace,
                                          weight_array(weights, given.layout), given)),
        shape(weight_array(weights, given.layout).shape()),
        kernel(weights, given.layout),
        profile(profile_for(exec, given.profile)),
        device_name(Device<Exec>::properties(exec).name) {
    // So that similar maps are timed only once.
    if (options.autotune && !options.tuning) options.tuning.emplace();
  }

  ConvOptions options;
  Workspace workspace;
  LoadedWeights<Exec, Scalar> loaded;
  std::array<Index, 3> shape;
  KernelLayout kernel;
  DeviceProfile profile;
  std::string device_name;
  std::optional<Latest> latest = std::nullopt;

  /// Also sets the order in which the weights serve its offsets.
  const Map& usable(const Exec& exec, const Map* given) {
    const Map& map = built_map(given);
    require_device(exec, map.summary.output->device);
    if (map.summary.volume != shape[0]) {
      throw ShapeError("the layer has weights for ", shape[0], " offsets, but the map's kernel, ",
                       map.summary.kernel_size, ", has ", map.summary.volume);
    }
    loaded.padded.order = kernel.order_for(map);
    return map;
  }

  /// Throws unless `given` has the shape of the layer's weights.
  template <class Void>
  WeightArray<Void> like_weights(const AnyView<Void>& given, const char* name) const {
    const WeightArray<Void> array = weight_array(given, options.layout);
    if (array.shape() != shape) {
      throw ShapeError(name, " ", array.offsets, " offsets of ", array.inputs, " x ", array.outputs,
                       " channels, but the layer has ", shape[0], " of ", shape[1], " x ",
                       shape[2]);
    }
    const std::optional<PerAxis> size = KernelLayout(given, options.layout).size;
    if (size && kernel.size && *size != *kernel.size) {
      throw ShapeError(name, " a kernel of ", *size, ", but the layer's is ", *kernel.size);
    }
    return array;
  }

  model::Decision<Choice> decide(const MapFeatures& map, LayerChooser::Seconds measure) const {
    return LayerChooser({map, loaded.features, profile}, options, device_name, std::move(measure))
        .choose(profile, model::Goal{.counts_setup = false}, options);
  }

  const Choice& choice_for(const Exec& exec, const Map& map) {
    map.note_reader(exec);
    if (latest && latest->serial == map.serial) return latest->choice;
    Latest next = {map.serial, map.features};
    if (options.tuning) {
      std::optional<Workspace> for_trials;
      next.decision = decide(map.features, [&](const Choice& choice) {
        if (!for_trials) for_trials.emplace();
        return time_choice(exec, *for_trials, loaded, map, choice);
      });
      next.choice = next.decision->choice;
    } else {
      // There is one candidate, and every frame comes here, so its ranking waits for a report.
      const bool is_forced = options.algorithm != ConvAlgorithm::automatic;
      next.choice = Algorithms::visit(is_forced ? options.algorithm : Fused::id, [&](auto row) {
        return row.default_choice({map.features, loaded.features, profile}, options);
      });
    }
    prepare_map(exec, loaded.features.backend, workspace, map, next.choice);
    return latest.emplace(std::move(next)).choice;
  }

  /// The forward pass on the transposed map, with transposed weights. Those are arranged anew in
  /// each call, since training changes them between any two.
  void write_input_gradient(Context<Exec>& context, const Map& map,
                            const DenseArray<const Scalar>& gradient,
                            const DenseArray<Scalar>& result) const {
    const Map& transposed = kept_transpose(context, map);
    LoadedWeights<Exec, Scalar> weights(context, loaded.transposed().shape(), options.allow_tf32);
    weights.load_transposed(context.exec, loaded);
    weights.padded.order = loaded.padded.order;
    weights.arrivals = loaded.arrivals;
    const Choice choice =
        Fused::default_choice({transposed.features, weights.features, profile}, {});
    convolve<Exec, Scalar>(context, weights, transposed, choice, gradient, {result});
  }
};

template <class Exec, class Scalar>
LayerImpl<Exec, Scalar>::LayerImpl(const Exec& exec, const Weights& weights,
                                   const ConvOptions& options)
    : state_(build_plan<State>("quintet::conv::plan", exec, weights, options)) {}

template <class Exec, class Scalar>
std::array<Index, 3> LayerImpl<Exec, Scalar>::shape() const {
  return state_->shape;
}

template <class Exec, class Scalar>
const std::optional<Workspace>& LayerImpl<Exec, Scalar>::workspace() const {
  return state_->options.workspace;
}

template <class Exec, class Scalar>
void LayerImpl<Exec, Scalar>::update_weights(const Exec& exec, const Weights& weights) {
  use_plan("quintet::conv::update_weights", exec, state_, [&](State& layer) {
    const auto array = layer.like_weights(weights, "the new weights have");
    if (array.inputs * array.outputs == 0) return;
    Device<Exec>::require_reachable(exec, array.data, "the weights");
    layer.loaded.load(exec, array);
  });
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
    require_operands(exec, layer.usable(exec, map), layer.loaded.features, input, output, epilogue);
    const Choice& choice = layer.choice_for(exec, *map);
    Context<Exec> context(exec, layer.loaded.features.backend, layer.workspace, nullptr);
    convolve<Exec, Scalar>(context, layer.loaded, *map, choice, input.features,
                           {output.features, epilogue.residual.features, epilogue.scale,
                            epilogue.bias, epilogue.activation, epilogue.negative_slope});
  });
}

template <class Exec, class Scalar>
void LayerImpl<Exec, Scalar>::backward(const Exec& exec, const Map* given,
                                       const Tensor<const Scalar>& input,
                                       const Tensor<const Scalar>& output_gradient,
                                       const Gradients<Scalar>& wanted) const {
  use_plan("quintet::conv::backward", exec, state_, [&](State& layer) {
    const Map& map = layer.usable(exec, given);
    require_gradients(exec, map, layer.loaded.features, input, output_gradient, wanted);
    const DenseArray<const Scalar>& gradient = output_gradient.features;
    map.note_reader(exec);
    {
      // In a scope of their own, so that the first call's other temporaries lie as later ones do.
      Context<Exec> for_map(exec, layer.backend, layer.workspace, nullptr);
      if (wanted.weights.rank > 0) pairs_of(for_map, map);
      if (wanted.input.voxels != nullptr) kept_transpose(for_map, map);
    }
    Context<Exec> context(exec, layer.backend, layer.workspace, nullptr);
    if (wanted.weights.rank > 0) {
      write_weight_gradient(context, layer.loaded, map, input.features, gradient,
                            layer.like_weights(wanted.weights, "the weights' gradient has"));
    }
    if (wanted.input.voxels != nullptr) {
      layer.write_input_gradient(context, map, gradient, wanted.input.features);
    }
    if (const DenseArray<float>& bias = wanted.bias; bias.cols > 0) {
      reduce_rows(context, "quintet::conv::bias_gradient", {1, nullptr, gradient.rows}, gradient,
                  Reduction::sum, DenseArray<float>{bias.data, 1, bias.rows, 0, bias.row_stride});
    }
  });
}

template <class Exec, class Scalar>
Report LayerImpl<Exec, Scalar>::report() const {
  const State& layer = *state_;
  if (!layer.latest) throw StateError("the layer has not been prepared for any map");
  Report report = layer.start_report("conv", layer.profile);
  const MapFeatures& map = layer.latest->features;
  const model::Decision<Choice> decision =
      layer.latest->decision ? *layer.latest->decision : layer.decide(map, nullptr);
  const Problem problem = {map, layer.loaded.features, layer.profile};
  report.algorithm = to_string(decision.choice.algorithm);
  report.reason = decision.reason;
  report.layout = Algorithms::visit(decision.choice.algorithm,
                                    [&](auto row) { return row.layout(problem, decision.choice); });
  using model::real;
  report.features = {{"inputs", real(map.inputs)},
                     {"outputs", real(map.outputs)},
                     {"pairs", real(map.pairs())},
                     {"offsets_per_tile", map.taps_per_tile()},
                     {"input_channels", real(problem.layer.inputs)},
                     {"output_channels", real(problem.layer.outputs)}};
  // No convolution runs without a layer, so there is no unplanned time to compare with.
  model::report_ranking(report, decision.ranking, 0);
  return report;
}

template <class Exec, class Scalar>
std::vector<Trial> time_fused(Context<Exec>& context, const Workspace& workspace, const Map& map,
                              const Weights& weights, bool allow_tf32,
                              const DeviceProfile& profile) {
  const auto loaded =
      keep_weights<Scalar>(context, weight_array(weights, WeightLayout::quintet), allow_tf32);
  const std::vector<Parameter> open = Fused::parameters(loaded.features, {});
  const std::vector<int> sizes = open.empty() ? std::vector<int>{0} : open.front().values;
  std::vector<Trial> trials;
  trials.reserve(sizes.size());
  for (const int block_rows : sizes) {
    Choice choice = {Fused::id};
    choice.block_rows = block_rows;
    trials.push_back({fused_work({map.features, loaded.features, profile}, block_rows),
                      time_choice(context.exec, workspace, loaded, map, choice)});
  }
  return trials;
}

#define QUINTET_INSTANTIATE(Exec, Scalar)               \
  template class LayerImpl<Exec, Scalar>;               \
  template std::vector<Trial> time_fused<Exec, Scalar>( \
      Context<Exec>&, const Workspace&, const Map&, const Weights&, bool, const DeviceProfile&);
QUINTET_FOR_SPACE_FEATURE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv

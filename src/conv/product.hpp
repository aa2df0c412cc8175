// A layer's weights, and the two dataflows that multiply by them.
#pragma once

#include "conv/dispatch.hpp"
#include "runtime/launch.hpp"

namespace quintet::detail::conv {

template <class Exec, class Scalar>
class LoadedWeights {
 public:
  /// Copies the weights. Waits for the instance.
  LoadedWeights(Context<Exec>& context, const Weights<Scalar>& weights, bool allow_tf32);

  const LayerFeatures& features() const { return features_; }

  /// For a map that has been prepared. Takes its temporaries in one request, so that a workspace
  /// which has served it once always can.
  void run(Context<Exec>& context, const Map& map, const Choice& choice,
           const DenseArray<const Scalar>& input, Results<Scalar> results) const;

  /// The seconds of a run, on features of its own, with temporaries from `workspace`.
  double time(const Exec& exec, const Workspace& workspace, const Map& map,
              const Choice& choice) const;

 private:
  void gather_scatter(Context<Exec>& context, const Map& map, const Choice& choice,
                      const DenseArray<const Scalar>& features,
                      const Results<Scalar>& results) const;

  LayerFeatures features_;
  PaddedWeights<Scalar> weights_;
  BackendChoice<Exec, TunedKernels, GenericKernels> kernels_;
};

}  // namespace quintet::detail::conv

#include <quintet/batch_norm.hpp>

#include "instances.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::conv {

template <class Exec>
void fold_norm(const Exec& exec, const NormArrays& given, double epsilon, float* scale,
               float* bias) {
  constexpr const char* label = "quintet::conv::fold_batch_norm";
  constexpr std::array names = {"weight", "bias", "mean", "variance", "layer_bias"};
  const Index channels = given.front().rows;
  if (!(epsilon >= 0)) throw ArgumentError("epsilon is ", epsilon, ", but must be 0 or more");
  for (std::size_t i = 0; i < given.size(); ++i) {
    const DenseArray<const float>& array = given[i];
    if (array.cols > 1 || (array.cols == 1 && array.rows != channels)) {
      throw ShapeError(names[i], " is ", array.rows, " x ", array.cols, ", but needs one element ",
                       "for each of ", channels, " channels");
    }
    require_on_device(exec, array, names[i]);
  }
  const DenseArray<const float> arrays[] = {given[0], given[1], given[2], given[3], given[4]};
  const Index first_bad = reduce<Kokkos::Min>(
      exec, label, channels, KOKKOS_LAMBDA(Index c, Index & least) {
        const auto at = [&](int i) -> double {
          return arrays[i].cols == 0 ? 0 : arrays[i].data[c * arrays[i].row_stride];
        };
        const double factor = at(0) / std::sqrt(at(3) + epsilon);
        scale[c] = static_cast<float>(factor);
        bias[c] = static_cast<float>((at(4) - at(2)) * factor + at(1));
        if (!std::isfinite(scale[c]) || !std::isfinite(bias[c])) least = min(least, c);
      });
  if (first_bad < channels) {
    throw ArgumentError("channel ", first_bad, " has a variance that is not positive, or a number ",
                        "that is not finite: the order is weight, bias, mean and variance");
  }
}

#define QUINTET_INSTANTIATE(Exec) \
  template void fold_norm(const Exec&, const NormArrays&, double, float*, float*);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv

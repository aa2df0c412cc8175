// Levenberg-Marquardt on the logarithms of the figures and of the times, which keeps the figures
// positive and makes a microsecond's kernel count as much as a millisecond's.
#include "calibrate/fit.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "model/profile.hpp"

namespace quintet::detail::model {
namespace {

/// Errors beyond this count linearly, so that a disturbed measurement cannot pull far.
constexpr double typical_error = 0.05;
/// The pull of each figure towards its start, beside a sample's weight of 1, at full coverage and
/// at none. A fit to a few inputs would otherwise choose worse on the others than its start does.
constexpr double weakest_pull = 2e-3;
constexpr double strongest_pull = 0.1;

struct Unknown {
  double* figure;
  double start;
  std::vector<std::size_t> samples;  // those that depend on it

  double drift() const { return std::log(*figure / start); }
};

std::vector<Unknown> unknowns_of(DeviceProfile& profile, const std::vector<Sample>& samples) {
  std::map<std::string_view, std::vector<std::size_t>> users;
  for (std::size_t s = 0; s < samples.size(); ++s) {
    for (const Work& work : samples[s].call) {
      auto& list = users[work.kernel];
      if (list.empty() || list.back() != s) list.push_back(s);
    }
  }
  std::vector<Unknown> unknowns;
  const auto add = [&](double& figure, const std::vector<std::size_t>& dependents) {
    if (figure > 0) unknowns.push_back({&figure, figure, dependents});
  };
  std::vector<std::size_t> everyone(samples.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  if (samples.front().settles_device) {
    for (const auto& field : device_fields) add(profile.*field.member, everyone);
  }
  for (const auto& [kernel, dependents] : users) {
    KernelCosts& costs = profile.kernels.emplace(kernel, costs_of(profile, kernel)).first->second;
    for (const auto& field : kernel_fields) add(costs.*field.member, dependents);
  }
  return unknowns;
}

/// A symmetric positive definite system.
struct Equations {
  std::vector<std::vector<double>> matrix;
  std::vector<double> right;
};

/// By Gaussian elimination, with `damping` added to the diagonal.
std::vector<double> solve(Equations system, double damping) {
  auto& [matrix, x] = system;
  const std::size_t n = x.size();
  for (std::size_t i = 0; i < n; ++i) matrix[i][i] += damping;
  for (std::size_t pivot = 0; pivot < n; ++pivot) {
    for (std::size_t i = pivot + 1; i < n; ++i) {
      const double factor = matrix[i][pivot] / matrix[pivot][pivot];
      if (factor == 0) continue;  // as for the costs of two kernels that never run together
      for (std::size_t j = pivot; j < n; ++j) matrix[i][j] -= factor * matrix[pivot][j];
      x[i] -= factor * x[pivot];
    }
  }
  for (std::size_t i = n; i-- > 0;) {
    for (std::size_t j = i + 1; j < n; ++j) x[i] -= matrix[i][j] * x[j];
    x[i] /= matrix[i][i];
  }
  return x;
}

class Fitter {
 public:
  Fitter(DeviceProfile& profile, const std::vector<Sample>& samples, double pull)
      : pull_(pull),
        profile_(profile),
        samples_(samples),
        unknowns_(unknowns_of(profile, samples)) {}

  /// The normal equations of a step from the present figures.
  Equations linearise() {
    constexpr double nudge = 1e-4;
    std::vector<double> errors(samples_.size());
    for (std::size_t s = 0; s < samples_.size(); ++s) errors[s] = error_of(s);
    const std::size_t n = unknowns_.size();
    Equations system = {std::vector(n, std::vector<double>(n)), std::vector<double>(n)};
    std::vector<std::vector<std::pair<std::size_t, double>>> slopes(samples_.size());
    for (std::size_t u = 0; u < n; ++u) {
      const Unknown& unknown = unknowns_[u];
      system.matrix[u][u] = pull_;
      system.right[u] = -pull_ * unknown.drift();
      const double kept = std::exchange(*unknown.figure, *unknown.figure * std::exp(nudge));
      for (const std::size_t s : unknown.samples) {
        slopes[s].emplace_back(u, (error_of(s) - errors[s]) / nudge);
      }
      *unknown.figure = kept;
    }
    for (std::size_t s = 0; s < samples_.size(); ++s) {
      const double weight =
          samples_[s].weight * typical_error / std::hypot(errors[s], typical_error);
      for (const auto& [u, slope] : slopes[s]) {
        system.right[u] -= weight * slope * errors[s];
        for (const auto& [v, other] : slopes[s]) system.matrix[u][v] += weight * slope * other;
      }
    }
    return system;
  }

  /// Takes the step if it lowers the loss.
  bool try_step(const std::vector<double>& step) {
    const double before = loss();
    std::vector<double> kept(step.size());
    for (std::size_t u = 0; u < step.size(); ++u) {
      double& figure = *unknowns_[u].figure;
      kept[u] = std::exchange(figure, figure * std::exp(std::clamp(step[u], -1.0, 1.0)));
    }
    if (loss() < before) return true;
    for (std::size_t u = 0; u < step.size(); ++u) *unknowns_[u].figure = kept[u];
    return false;
  }

 private:
  double error_of(std::size_t s) const {
    return std::log(predict(profile_, samples_[s].call) / samples_[s].seconds);
  }

  double loss() const {
    double total = 0;
    for (std::size_t s = 0; s < samples_.size(); ++s) {
      total += samples_[s].weight * typical_error * std::hypot(error_of(s), typical_error);
    }
    for (const Unknown& unknown : unknowns_) total += pull_ / 2 * std::pow(unknown.drift(), 2);
    return total;
  }

  double pull_;
  const DeviceProfile& profile_;
  const std::vector<Sample>& samples_;
  std::vector<Unknown> unknowns_;  // which point into the profile
};

/// `samples` all settle the device, or none does.
void fit_stage(DeviceProfile& profile, const std::vector<Sample>& samples, double pull) {
  constexpr int most_steps = 40;
  constexpr double most_damping = 1e6;
  Fitter fitter(profile, samples, pull);
  double damping = 1;
  for (int step = 0; step < most_steps && damping < most_damping; ++step) {
    const Equations system = fitter.linearise();
    while (damping < most_damping && !fitter.try_step(solve(system, damping))) damping *= 8;
    damping /= 3;
  }
}

}  // namespace

DeviceProfile fit(DeviceProfile start, const std::vector<Sample>& samples, double coverage) {
  for (const bool settles_device : {true, false}) {
    std::vector<Sample> stage;
    std::copy_if(samples.begin(), samples.end(), std::back_inserter(stage),
                 [&](const Sample& sample) { return sample.settles_device == settles_device; });
    if (!stage.empty()) fit_stage(start, stage, std::lerp(strongest_pull, weakest_pull, coverage));
  }
  return start;
}

double median_error(const DeviceProfile& profile, const std::vector<Sample>& samples) {
  std::vector<std::pair<double, double>> errors;
  double below = 0;
  for (const Sample& sample : samples) {
    errors.emplace_back(std::abs(predict(profile, sample.call) / sample.seconds - 1),
                        sample.weight);
    below += sample.weight / 2;
  }
  std::sort(errors.begin(), errors.end());
  for (const auto& [error, weight] : errors) {
    below -= weight;
    if (below <= 0) return error;
  }
  return errors.back().first;
}

}  // namespace quintet::detail::model

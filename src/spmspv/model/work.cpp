#include "spmspv/model/work.hpp"

#include <algorithm>
#include <cmath>
#include <quintet/error.hpp>
#include <utility>

#include "backends/common/spmspv/layout.hpp"

namespace quintet::detail::spmspv {
namespace {

using model::array_bytes;
using model::real;
using model::sector_bytes;
using model::Work;

namespace kernels {
QUINTET_KERNEL(spmspv, tile_vector);
QUINTET_KERNEL(spmspv, push);
QUINTET_KERNEL(spmspv, pull);
QUINTET_KERNEL(spmspv, pull_full);
QUINTET_KERNEL(spmspv, pull_direct);
QUINTET_KERNEL(spmspv, tile_rows);
QUINTET_KERNEL(spmspv, tile_columns);
QUINTET_KERNEL(spmspv, collect);
QUINTET_KERNEL(spmspv, small_product);
QUINTET_KERNEL(spmspv, convert);
}  // namespace kernels

class Counter {
 public:
  Counter(const Problem& problem, Index x_size)
      : problem_(problem),
        features_(problem.features),
        bytes_(features_.bytes),
        rows_(real(features_.rows)),
        cols_(real(features_.cols)),
        entries_(real(features_.entries)),
        size_(real(x_size)),
        density_(size_ / std::max(cols_, 1.0)),
        scatter_(features_.survey.scatter) {}

  std::vector<Work> call(const Choice& choice) const {
    const TileEstimate::Width tiled = choice.shift > 0 ? features_.survey.at(choice.shift) : none;
    const double side = std::max(entries_ - tiled.entries, 0.0);
    if (is_small(choice, tiled)) return {small_product()};
    if (is_direct(choice)) return {tile_vector(), pull_direct()};
    std::vector<Work> call;
    if (choice.is_by_rows() || tiled.tiles > 0) call.push_back(tile_vector());
    if (side > 0) call.push_back(choice.is_by_rows() ? pull(side) : push(side));
    if (tiled.tiles > 0) call.push_back(tiles(choice, tiled));
    call.push_back(collect(outputs()));
    return call;
  }

  std::vector<Work> setup(const Choice& choice) const {
    constexpr double bytes_to_sort_an_entry = 100;
    constexpr int allocations_a_sort = 6;
    const int sorts =
        (choice.is_by_rows() == features_.is_transposed ? 1 : 0) + (choice.shift > 0 ? 3 : 0);
    if (sorts == 0) return {};
    return {{.kernel = name(kernels::convert),
             .bytes = sorts * entries_ * bytes_to_sort_an_entry,
             .gathers = sorts * entries_ * scatter_,
             .gather_span = entries_ * bytes_.scalar,
             .steps = sorts * entries_,
             .launches = real(sorts),
             .allocations = sorts * allocations_a_sort}};
  }

  /// At most, since the survey may have missed tiles.
  std::size_t bytes_held(const Choice& choice) const {
    if (choice == features_.native()) return 0;
    const Index lines = choice.is_by_rows() ? features_.rows : features_.cols;
    return array_bytes(features_.entries, bytes_.scalar + bytes_.ordinal + bytes_.offset) +
           array_bytes(lines + 1, bytes_.offset);
  }

 private:
  static constexpr TileEstimate::Width none = {};

  std::string_view name(const model::Kernel& kernel) const { return kernel.on(problem_.backend); }
  bool is_full() const { return size_ >= cols_; }

  /// The share of the runs of `length` indices in which x has an entry.
  double met(double length) const { return 1 - std::pow(1 - std::min(density_, 1.0), length); }

  double outputs() const { return rows_ * met(entries_ / std::max(rows_, 1.0)); }

  /// The share of a pull's reads of x that lie far from the others.
  double scattered_share() const { return std::min(1.0, 4 * scatter_); }

  /// Whether a tuned pull writes y itself.
  bool is_direct(const Choice& choice) const {
    return problem_.backend == Backend::tuned && choice.algorithm == SpmspvAlgorithm::pull &&
           is_full() && features_.has_whole_rows;
  }

  bool is_small(const Choice& choice, const TileEstimate::Width& tiled) const {
    return problem_.backend == Backend::tuned && !choice.is_by_rows() && tiled.tiles == 0 &&
           is_small_product(entries_ * density_, chunks_for(features_.rows),
                            problem_.profile.processors);
  }

  /// The sums that the products land on, and their bits.
  void add_scatter(Work& work, double products) const {
    const double in_new_sectors = std::min(1.0, 4 * scatter_ + std::sqrt(scatter_) * (1 - met(4)));
    work.gathers += products * in_new_sectors;
    work.gather_span = std::min(rows_ * bytes_.scalar, outputs() * sector_bytes);
    work.lines += products * scatter_;
  }

  Work tile_vector() const {
    const double tiles = is_full() ? 0 : cols_ / word_bits * 2 * bytes_.ordinal;
    return {.kernel = name(kernels::tile_vector),
            .bytes = size_ * bytes_.ordinal + tiles,
            .threads = size_,
            .steps = is_full() ? 0 : size_,
            .longest_chain = is_full() ? 0 : density_ * word_bits,
            .launches = is_full() ? 1.0 : 2.0};
  }

  Work push(double entries) const {
    const double products = entries * density_;
    // A column starts a sector of each of its three arrays, unless the one before it has.
    const double starts = 3 * size_ * (1 - met(2)) * sector_bytes;
    Work work = {.kernel = name(kernels::push),
                 .bytes = (size_ + products) * (bytes_.scalar + bytes_.ordinal) + starts,
                 .threads = size_,
                 .steps = products,
                 .launches = features_.survey.longest_row > push_segment ? 2.0 : 1.0};
    // A step is mostly its atomics, which a single thread does without.
    if (problem_.profile.processors == 1) work.threads += std::exchange(work.steps, 0);
    if (problem_.backend == Backend::tuned)
      work.longest_chain = atomics_in_turn(products) / word_bits;
    add_scatter(work, products);
    return work;
  }

  /// A push and the collecting of y in one launch, which stands for the wait for y's size too.
  Work small_product() const {
    Work work = push(entries_);
    work.kernel = name(kernels::small_product);
    work.launches = 1;
    return work;
  }

  /// Atomics on one cache line take turns: those on a chunk's bits, and those on a few rows' sums.
  double atomics_in_turn(double products) const {
    const double longest_row = features_.is_transposed ? 0 : real(features_.survey.longest_row);
    const auto on_one_of = [&](double lines) {
      return std::max(products / std::max(lines, 1.0), longest_row * density_);
    };
    return on_one_of(real(chunks_for(features_.rows))) +
           on_one_of(rows_ * bytes_.scalar / model::line_bytes);
  }

  Work pull(double entries) const {
    const double values = entries * bytes_.scalar * met(real(sector_bytes) / bytes_.scalar);
    const double products = entries * density_;
    return {.kernel = name(is_full() ? kernels::pull_full : kernels::pull),
            .bytes = entries * bytes_.ordinal + values + rows_ * bytes_.offset +
                     (size_ + outputs()) * bytes_.scalar,
            .gathers = products * scattered_share(),
            .gather_span = size_ * bytes_.scalar,
            .lines = entries * scatter_,
            .branches = is_full() ? 0 : entries * std::min(density_, 1 - density_),
            .threads = rows_,
            .steps = entries,
            .longest_chain = real(std::min<Index>(features_.survey.longest_row, pull_segment))};
  }

  /// Its launch stands for the wait for y's size too.
  Work pull_direct() const {
    Work work = pull(entries_);
    work.kernel = name(kernels::pull_direct);
    work.gather_span *= scattered_share();  // a band reads a part of x at a time
    // A warp shares out a long row, and has one segment at most.
    work.longest_chain = std::min(work.longest_chain, real(pull_segment / word_bits));
    return work;
  }

  Work tiles(const Choice& choice, const TileEstimate::Width& tiled) const {
    const double width = 1 << choice.shift;
    const bool is_by_rows = choice.is_by_rows();
    const double read = tiled.entries * met(width);
    const double headers = tiled.tiles * (is_by_rows ? 1 : met(width));
    const double products = tiled.entries * density_;
    const double row_blocks = is_by_rows ? rows_ / width : cols_ / width * met(width);
    // One warp takes a whole row block, and the longest row's may have few others to help it.
    const double longest = std::max(real(features_.survey.longest_row),
                                    tiled.entries * width / std::max(rows_, width));
    Work work = {.kernel = name(is_by_rows ? kernels::tile_rows : kernels::tile_columns),
                 .bytes = headers * (bytes_.ordinal + bytes_.offset) +
                          read * (choice.shift <= one_byte_shift ? 1 : 2) +
                          tiled.entries * bytes_.scalar * met(real(sector_bytes) / bytes_.scalar),
                 .branches = products,
                 .threads = row_blocks + headers,
                 .steps = read,
                 .longest_chain = longest * (is_by_rows ? met(width) : 1) / word_bits};
    if (!is_by_rows) add_scatter(work, products);
    return work;
  }

  /// Its launches stand for the host's wait for y's size too.
  Work collect(double count) const {
    const double chunks = rows_ / chunk_rows;
    const double flagged = std::min(chunks, count);
    return {.kernel = name(kernels::collect),
            .bytes = flagged * chunk_words * 4 + count * (3 * bytes_.scalar + bytes_.ordinal),
            .gathers = count * (1 - count / std::max(rows_, 1.0)) * std::sqrt(scatter_),
            .gather_span = std::min(rows_ * bytes_.scalar, count * sector_bytes),
            .lines = flagged,
            .threads = chunks,
            .steps = count,
            .launches = 2};
  }

  const Problem& problem_;
  const Features& features_;
  model::TypeBytes bytes_;
  double rows_;
  double cols_;
  double entries_;
  double size_;
  double density_;
  double scatter_;
};

}  // namespace

model::Candidate count_work(const Problem& problem, const Choice& choice, Index x_size) {
  const Counter counter(problem, x_size);
  return {std::string(to_string(choice.algorithm)),
          choice.shift > 0 ? concat(1 << choice.shift, " wide") : "", counter.call(choice),
          counter.setup(choice), counter.bytes_held(choice)};
}

}  // namespace quintet::detail::spmspv

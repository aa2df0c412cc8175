// Ranges of rows, each in a format of its own.
#include <algorithm>

#include "instances.hpp"
#include "spmv/dispatch.hpp"
#include "spmv/formats/format.hpp"

namespace quintet::detail::spmv {
namespace {

/// As a kernel, so that nothing waits and no host memory must outlive the call.
template <class Exec, class Layout>
void store_part(const Exec& exec, const Layout& part, Layout* to) {
  for_each(
      exec, "quintet::spmv::store_part", 1, KOKKOS_LAMBDA(Index) { *to = part; });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class Partitioned final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Ranges = std::vector<RangeFormat<Exec, Scalar, Ordinal, Offset>>;
  using Layout = PartLayout<Scalar, Ordinal, Offset>;

 public:
  Partitioned(Context<Exec>& context, Ranges ranges, std::optional<LaunchShape> shared_launch)
      : ranges_(std::move(ranges)) {
    if (is_host<Exec> || !shared_launch) return;
    parts_ = context.template persistent<Layout>("quintet::spmv::parts", std::ssize(ranges_));
    shared_ = {parts_, {}, *shared_launch};
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    Index blocks = 0;
    for (std::size_t i = 0; i < ranges_.size(); ++i) {
      const auto& [range, format] = ranges_[i];
      format->load_values(exec, range.of(A));
      if (parts_ == nullptr) continue;
      // A part may point at A's arrays, which an update can replace.
      std::optional<Layout> part = format->as_part();
      if (!part)
        throw ArgumentError("a partition of ", format->describe(), " cannot share a launch");
      part->first_row = range.first;
      part->first_block = blocks;
      blocks += part->blocks;
      store_part(exec, *part, parts_ + i);
      std::fill(shared_.end_blocks + i, shared_.end_blocks + max_partitions,
                static_cast<int>(blocks));
    }
  }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    if constexpr (!is_host<Exec>) {
      if (parts_ != nullptr) return dispatch(exec, backend, shared_, io);
    }
    for (const auto& [range, format] : ranges_) {
      Operands<Scalar> own = from_row(io, range.first);
      own.y.rows = range.rows;
      format->apply(exec, backend, own);
    }
  }

  int vectors_at_once() const override { return parts_ != nullptr ? 1 : vectors_per_pass; }

  std::string describe() const override {
    return concat(ranges_.size(), ranges_.size() == 1 ? " range" : " ranges", " of rows, ",
                  parts_ != nullptr ? "in one launch" : "launched apart");
  }

 private:
  Ranges ranges_;
  Layout* parts_ = nullptr;  // on the device; null unless they share a launch
  PartitionedLayout<Scalar, Ordinal, Offset> shared_{};
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_partitioned(
    Context<Exec>& context, std::vector<RangeFormat<Exec, Scalar, Ordinal, Offset>> ranges,
    std::optional<LaunchShape> shared_launch) {
  return std::make_unique<Partitioned<Exec, Scalar, Ordinal, Offset>>(context, std::move(ranges),
                                                                      shared_launch);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                     \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_partitioned(          \
      Context<Exec>&, std::vector<RangeFormat<Exec, Scalar, Ordinal, Offset>>, \
      std::optional<LaunchShape>);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv

// Ranges of columns, each a CSR matrix of its own that merge path multiplies. A pass then gathers
// from a part of x that fits the cache, at the price of reading and writing y again.
#include "instances.hpp"
#include "matrix/transpose.hpp"
#include "primitives/sort.hpp"
#include "spmv/formats/format.hpp"

namespace quintet::detail::spmv {
namespace {

/// The panels one below another, as one matrix.
template <class Ordinal, class Offset>
struct StackedPanels {
  CsrPattern<Ordinal, Offset> pattern;
  const Offset* sources;  // where each entry is in the original
};

template <class Exec, class Ordinal, class Offset>
StackedPanels<Ordinal, Offset> stack_panels(Context<Exec>& context,
                                            const CsrPattern<Ordinal, Offset>& A, Index width) {
  const Exec& exec = context.exec;
  const Index panels = ceil_div(A.cols, width);
  const SortKeys format(panels + 1, A.entries + 1);
  const std::uint64_t* sorted = sorted_keys(
      context, "quintet::spmv::panel_keys", format, A.entries, KOKKOS_LAMBDA(Index k) {
        return format.pack(A.columns[k] / static_cast<Ordinal>(width), k);
      });

  const Index rows = panels * A.rows;
  auto* offsets = context.template persistent<Offset>("quintet::spmv::panel_offsets", rows + 1);
  auto* columns = context.template persistent<Ordinal>("quintet::spmv::panel_columns", A.entries);
  auto* sources = context.template persistent<Offset>("quintet::spmv::panel_sources", A.entries);
  for_each(
      exec, "quintet::spmv::panel_offsets", rows + 1, KOKKOS_LAMBDA(Index row) {
        const std::uint64_t first = format.pack(row / A.rows, A.offsets[row % A.rows]);
        offsets[row] = static_cast<Offset>(
            partition_point(0, A.entries, [&](Index k) { return sorted[k] < first; }));
      });
  for_each(
      exec, "quintet::spmv::panel_columns", A.entries, KOKKOS_LAMBDA(Index k) {
        sources[k] = static_cast<Offset>(format.index(sorted[k]));
        columns[k] = A.columns[sources[k]];
      });
  return {{rows, A.cols, A.entries, offsets, columns}, sources};
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class ColumnPanels final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  ColumnPanels(Context<Exec>& context, const Matrix& A, Index width, Index longest_row,
               LaunchShape shape)
      : width_(width),
        stacked_(stack_panels(context, A.pattern, width)),
        values_(
            context.template persistent<Scalar>("quintet::spmv::panel_values", A.pattern.entries)) {
    const Index rows = A.pattern.rows;
    Index start = 0;
    for (Index first = 0; first < stacked_.pattern.rows; first += rows) {
      const Index end = fetch(context.exec, stacked_.pattern.offsets + first + rows, 1).front();
      const Matrix panel = RowRange{first, rows, end - start}.of(Matrix{stacked_.pattern, values_});
      // The first panel applies beta, even if it is empty.
      if (first == 0 || end > start) {
        panels_.push_back(make_merge_path(context, panel, longest_row, false, shape));
      }
      start = end;
    }
  }

  void load_values(const Exec& exec, const Matrix& A) override {
    gather_values(exec, A.pattern.entries, stacked_.sources, A.values, values_);
  }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    Operands<Scalar> pass = io;
    for (const auto& panel : panels_) {
      panel->apply(exec, backend, pass);
      pass.beta = Scalar(1);
    }
  }

  int vectors_at_once() const override { return 1; }

  std::string describe() const override { return concat("panels of ", width_, " columns"); }

 private:
  Index width_;
  StackedPanels<Ordinal, Offset> stacked_;
  Scalar* values_;
  std::vector<FormatPtr<Exec, Scalar, Ordinal, Offset>> panels_;
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_column_panels(
    Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A, Index panel_width,
    Index longest_row, LaunchShape shape) {
  return std::make_unique<ColumnPanels<Exec, Scalar, Ordinal, Offset>>(context, A, panel_width,
                                                                       longest_row, shape);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)              \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_column_panels( \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, Index, Index, LaunchShape);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv

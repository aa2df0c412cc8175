#include "instances.hpp"
#include "spmv/dispatch.hpp"
#include "spmv/formats/format.hpp"

namespace quintet::detail::spmv {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
class CsrVector final : public Format<Exec, Scalar, Ordinal, Offset> {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

 public:
  CsrVector(const Matrix& A, int lanes, LaunchShape shape)
      : layout_{A, is_host<Exec> ? 1 : lanes, shape} {}

  void load_values(const Exec& /*exec*/, const Matrix& A) override { layout_.matrix = A; }

  void multiply(const Exec& exec, Backend backend, const Operands<Scalar>& io) const override {
    dispatch(exec, backend, layout_, io);
  }

  int vectors_at_once() const override { return vectors_per_pass; }

  std::optional<PartLayout<Scalar, Ordinal, Offset>> as_part() const override {
    PartLayout<Scalar, Ordinal, Offset> part{};
    part.format = PartFormat::csr_vector;
    part.blocks =
        ceil_div(layout_.matrix.pattern.rows * layout_.lanes, layout_.shape.block_threads);
    part.csr_vector = layout_;
    return part;
  }

  std::string describe() const override {
    return concat(layout_.lanes, layout_.lanes == 1 ? " lane" : " lanes", " a row");
  }

 private:
  CsrVectorLayout<Scalar, Ordinal, Offset> layout_;
};

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
FormatPtr<Exec, Scalar, Ordinal, Offset> make_csr_vector(
    Context<Exec>& /*context*/, const CsrArrays<Scalar, Ordinal, Offset>& A, int lanes,
    LaunchShape shape) {
  return std::make_unique<CsrVector<Exec, Scalar, Ordinal, Offset>>(A, lanes, shape);
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)           \
  template FormatPtr<Exec, Scalar, Ordinal, Offset> make_csr_vector( \
      Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, int, LaunchShape);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv

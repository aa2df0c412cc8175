// How a worker reads b, and passes rows of x to other workers: for one vector, and for several.
//
// One vector's results are their own ready flags, as ready_flags.hpp describes. Several have no
// room there. They go through x itself, in groups of a few vectors, and the flags' memory holds a
// byte for each row and group. A writer stores its row of x and then releases the byte. A reader
// that has seen the byte passes an acquire fence before it reads the row. b may be x, as a row of
// x is written only by the worker that has read that row of b.
//
// A GPU's release takes longer than the rest of a step. So where b is not x, its kernels on slices
// reset x beforehand, and each element is its own flag. The bytes then serve only as gates.
#pragma once

#include "backends/common/sptrsv/arithmetic.hpp"

namespace quintet::detail::sptrsv {

/// One row of `Count` vectors.
template <class Scalar, int Count>
struct alignas(Count == 1 ? alignof(Scalar) : 16) Pack {
  Scalar of[Count];

  static QUINTET_FUNCTION Pack zero() {
    Pack pack;
    QUINTET_UNROLL
    for (Scalar& element : pack.of) element = Scalar(0);
    return pack;
  }

  QUINTET_FUNCTION void subtract(const Scalar& a, const Pack& x) {
    QUINTET_UNROLL
    for (int v = 0; v < Count; ++v) subtract_product(of[v], a, x.of[v]);
  }

  QUINTET_FUNCTION void add(const Pack& other) {
    QUINTET_UNROLL
    for (int v = 0; v < Count; ++v) of[v] += other.of[v];
  }

  /// With change(element) in place of each element.
  template <class Change>
  QUINTET_FUNCTION Pack map(const Change& change) const {
    Pack pack;
    QUINTET_UNROLL
    for (int v = 0; v < Count; ++v) pack.of[v] = change(of[v]);
    return pack;
  }

  QUINTET_FUNCTION Pack over(const Pivot<Scalar>& pivot) const {
    return map([&](const Scalar& element) { return pivot.divide(element); });
  }
};

/// The vectors that one worker solves together.
template <class Scalar>
inline constexpr int group_vectors = sizeof(Scalar) > sizeof(double) ? 2 : 4;

/// The vectors that one launch solves. Each group takes one byte of a row's flag.
template <class Scalar>
inline constexpr int launch_vectors = group_vectors<Scalar>* static_cast<int>(sizeof(Scalar));

/// What the workers of one launch share. A row below zero is the partial sum ~row of a long row,
/// which has no place in b or x.
template <class Scalar>
struct Exchange {
  System<Scalar> io;  // of at most launch_vectors
  ReadyFlags<Scalar> flags;
  Scalar* partial_sums = nullptr;  // launch_vectors of each
  bool x_is_flag = false;          // and so is each partial sum

  QUINTET_FUNCTION bool has_several() const { return io.x.cols > 1; }
  QUINTET_FUNCTION int groups() const {
    return static_cast<int>(ceil_div(io.x.cols, group_vectors<Scalar>));
  }
};

template <class ScalarType>
class OneVector {
 public:
  using Scalar = ScalarType;
  static constexpr int count = 1;
  using Row = Pack<Scalar, count>;
  using Seen = Flag<Scalar>;

  static QUINTET_FUNCTION int groups(const Exchange<Scalar>& /*exchange*/) { return 1; }

  QUINTET_FUNCTION OneVector(const Exchange<Scalar>& exchange, int /*group*/)
      : io_(exchange.io), flags_(exchange.flags) {}

  QUINTET_FUNCTION double omega() const { return io_.omega; }

  QUINTET_FUNCTION Row right_side(Index row) const {
    return {{row < 0 ? Scalar(0) : io_.b.data[row * io_.b.row_stride]}};
  }

  QUINTET_FUNCTION Seen poll(Index position) const { return flags_.read(position); }
  QUINTET_FUNCTION void acquire() const {}
  QUINTET_FUNCTION Row result(const Seen& seen, Index /*row*/) const { return {{seen.value()}}; }

  QUINTET_FUNCTION Row load(Index row) const { return {{io_.x.data[row * io_.x.row_stride]}}; }
  QUINTET_FUNCTION void store(Index row, const Row& x) const {
    if (row >= 0) io_.x.data[row * io_.x.row_stride] = x.of[0];
  }

  QUINTET_FUNCTION void publish(Index position, Index row, const Row& x) const {
    flags_.publish(position, x.of[0]);
    store(row, x);
  }

 private:
  System<Scalar> io_;
  ReadyFlags<Scalar> flags_;
};

/// One group. If it is not full, its last vector is solved again in the spare places.
template <class ScalarType>
class SeveralVectors {
 public:
  using Scalar = ScalarType;
  static constexpr int count = group_vectors<Scalar>;
  using Row = Pack<Scalar, count>;

  struct Seen {
    std::int32_t byte = 0;  // with its sign

    QUINTET_FUNCTION std::uint32_t mark() const { return static_cast<std::uint32_t>(byte); }
    QUINTET_FUNCTION bool is_pending() const { return byte != 0; }
  };

  static QUINTET_FUNCTION int groups(const Exchange<Scalar>& exchange) { return exchange.groups(); }

  QUINTET_FUNCTION SeveralVectors(const Exchange<Scalar>& exchange, int group)
      : io_(exchange.io),
        ready_(reinterpret_cast<std::int8_t*>(exchange.flags.words) + group * exchange.flags.size),
        partial_sums_(exchange.partial_sums),
        x_is_flag_(exchange.x_is_flag),
        first_(group * count),
        last_(static_cast<int>(min<Index>(count, io_.x.cols - first_)) - 1) {
    io_.b.data += first_ * io_.b.col_stride;
    io_.x.data += first_ * io_.x.col_stride;
  }

  QUINTET_FUNCTION double omega() const { return io_.omega; }

  QUINTET_FUNCTION Row right_side(Index row) const {
    return row < 0 ? Row::zero() : gather(io_.b.data + row * io_.b.row_stride, io_.b.col_stride);
  }

  QUINTET_FUNCTION Seen poll(Index position) const { return {load_relaxed(ready_ + position)}; }
  QUINTET_FUNCTION void acquire() const { acquire_fence(); }
  QUINTET_FUNCTION Row result(const Seen& /*seen*/, Index row) const { return load(row); }

  QUINTET_FUNCTION bool x_is_flag() const { return x_is_flag_; }

  /// A row of x, of which any element may still be the sentinel if those are flags.
  QUINTET_FUNCTION Row peek(Index row) const {
    Scalar* start = start_of(row);
    Row x;
    QUINTET_UNROLL
    for (int v = 0; v < count; ++v) {
      x.of[v] = flag_at(start + min(v, last_) * stride_of(row)).read(0).value();
    }
    return x;
  }

  static QUINTET_FUNCTION bool is_pending(const Row& x) {
    std::uint32_t mark = 0;
    QUINTET_UNROLL
    for (const Scalar& element : x.of) mark = max(mark, Flag<Scalar>::of(element).mark());
    return mark == sentinel<std::uint32_t>;
  }

  QUINTET_FUNCTION Row load(Index row) const { return gather(start_of(row), stride_of(row)); }
  QUINTET_FUNCTION void store(Index row, const Row& x) const {
    for_each_element(row, x, [](Scalar* to, const Scalar& value) { *to = value; });
  }

  QUINTET_FUNCTION void publish(Index position, Index row, const Row& x) const {
    if (!x_is_flag_) {
      store(row, x);
      return store_release(ready_ + position, 0);
    }
    for_each_element(row, x,
                     [](Scalar* to, const Scalar& value) { flag_at(to).publish(0, value); });
    store_relaxed(ready_ + position, std::int8_t{0});
  }

 private:
  template <class Write>
  QUINTET_FUNCTION void for_each_element(Index row, const Row& x, const Write& write) const {
    Scalar* start = start_of(row);
    QUINTET_UNROLL
    for (int v = 0; v < count; ++v) {
      if (v <= last_) write(start + v * stride_of(row), x.of[v]);
    }
  }

  QUINTET_FUNCTION Scalar* start_of(Index row) const {
    return row >= 0 ? io_.x.data + row * io_.x.row_stride
                    : partial_sums_ + ~row * launch_vectors<Scalar> + first_;
  }
  QUINTET_FUNCTION Index stride_of(Index row) const { return row >= 0 ? io_.x.col_stride : 1; }

  QUINTET_FUNCTION Row gather(const Scalar* start, Index stride) const {
    Row row;
    QUINTET_UNROLL
    for (int v = 0; v < count; ++v) row.of[v] = start[min(v, last_) * stride];
    return row;
  }

  System<Scalar> io_;
  std::int8_t* ready_;
  Scalar* partial_sums_;
  bool x_is_flag_;
  int first_;
  int last_;
};

/// Returns use(std::type_identity<Vectors>()), for the Vectors that suit the exchange.
template <class Scalar, class Use>
auto with_vectors(const Exchange<Scalar>& exchange, const Use& use) {
  if (exchange.has_several()) return use(std::type_identity<SeveralVectors<Scalar>>());
  return use(std::type_identity<OneVector<Scalar>>());
}

/// A ticket stands for one piece of the triangle and one group of vectors. The groups take turns,
/// so that each piece is read from memory once.
template <class Vectors>
struct Assignment {
  Index piece;
  Vectors vectors;

  QUINTET_FUNCTION Assignment(const Exchange<typename Vectors::Scalar>& exchange, Index ticket)
      : piece(ticket / Vectors::groups(exchange)),
        vectors(exchange, static_cast<int>(ticket - piece * Vectors::groups(exchange))) {}
};

}  // namespace quintet::detail::sptrsv

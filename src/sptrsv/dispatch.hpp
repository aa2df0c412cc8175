// From a layout to its kernel.
#pragma once

#include "runtime/launch.hpp"
#include "sptrsv/generic/levels.hpp"
#include "sptrsv/generic/teams.hpp"
#include "sptrsv/generic/threads.hpp"
#include "sptrsv/model/choice.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/sptrsv/kernels.hpp"
#endif

namespace quintet::detail::sptrsv {

inline constexpr const char* blank_label = "quintet::sptrsv::blank";

template <class Exec>
struct GenericKernels : std::conditional_t<is_host<Exec>, generic::ByThreads, generic::ByTeams> {
  template <class T>
  static void blank(const Exec& exec, const Board<T>& board) {
    using Word = WordOf<T>;
    fill(exec, blank_label, board.bytes() / Index{sizeof(Word)},
         reinterpret_cast<Word*>(board.last_ticket), blank_word<Word>);
  }

  template <class Ordinal, class Offset>
  static void post_levels(const Exec& exec, const Triangular<Ordinal, Offset>& triangle,
                          const Board<Ordinal>& levels) {
    generic::post_levels(exec, triangle, levels);
  }
};

template <class Exec>
struct TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedKernels<Kokkos::Cuda> {
  template <class T>
  static void blank(const Kokkos::Cuda& exec, const Board<T>& board) {
    run_cuda(exec, blank_label, [&](cudaStream_t stream) {
      const auto bytes = static_cast<std::size_t>(board.bytes());
      return cudaMemsetAsync(board.last_ticket, blank_word<std::uint8_t>, bytes, stream);
    });
  }

  template <class Ordinal, class Offset>
  static void post_levels(const Kokkos::Cuda& exec, const Triangular<Ordinal, Offset>& triangle,
                          const Board<Ordinal>& levels) {
    run_cuda(exec, generic::levels_label, [&](cudaStream_t stream) {
      return cuda_backend::post_levels(stream, triangle, levels);
    });
  }

  template <class Layout, class Scalar>
  static void solve(const Kokkos::Cuda& exec, const Layout& A, const System<Scalar>& io) {
    run_cuda(exec, A.label, [&](cudaStream_t stream) {
      return cuda_backend::solve(stream, to_cuda(A), to_cuda_system(io));
    });
  }
};
#endif

/// Calls `use` with the backend's kernels.
template <class Exec, class Use>
void with_kernels(Backend backend, const Use& use) {
  with_backend<Exec, TunedKernels, GenericKernels>(backend, use);
}

/// For solves by blank_and_solve. `memory` has the board's bytes_for(rows, sides).
template <class Scalar, class Exec>
Board<Scalar> open_board(Context<Exec>& context, std::byte* memory, Index rows, int sides) {
  const auto board = Board<Scalar>::in(memory, rows, sides);
  if (sides == 2)
    with_kernels<Exec>(context.backend, [&](auto kernels) { kernels.blank(context.exec, board); });
  return board;
}

/// For a kernel whose threads wait for one another on `board`.
template <class Exec, class Layout, class Scalar>
void blank_and_solve(const Exec& exec, Backend backend, const Board<Scalar>& board, const Layout& A,
                     const System<Scalar>& io) {
  with_kernels<Exec>(backend, [&](auto kernels) {
    if (board.sides == 1) kernels.blank(exec, board);
    kernels.solve(exec, A, io);
  });
}

}  // namespace quintet::detail::sptrsv

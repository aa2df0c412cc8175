// The ready flags of a sync-free solve, through which one thread passes a row's result to others
// within a launch. A result is its own flag: its word holds a sentinel until it is published.
//
// Why a reader sees the right value, in the C++ and the CUDA memory models alike:
//  1. An earlier launch on the same instance has reset every word to the sentinel, which happens
//     before this launch.
//  2. Within the launch each word is stored once, and every access to it is atomic, at device
//     scope. So there is no data race, and a load returns the sentinel or the published word.
//  3. A published word is never the sentinel, so a reader can tell which it has. The parts of a
//     complex number are words of their own, and a reader waits for both.
//  4. The word is the whole message. No reader infers from it that any other memory is ready, so
//     relaxed order is enough and no fence is needed.
// A solve of several vectors uses the same memory in another way: see vectors.hpp.
//
// Why no reader waits for ever: work is numbered so that it depends only on lower numbers, and a
// worker draws the next number as a ticket once it is running. The lowest unfinished ticket is thus
// held by a running worker, which has nothing to wait for. That holds in any launch order and with
// any share of the device. It needs only that a worker that has started is not starved, and that
// lanes in lockstep publish before they wait for one another: see sync_free.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "backends/common/host_device.hpp"

namespace quintet::detail::sptrsv {

/// The real numbers that a value consists of.
template <class T>
struct Parts {
  using Part = T;
  static constexpr int count = 1;
};

template <template <class> class Complex, class Real>
struct Parts<Complex<Real>> {
  using Part = Real;
  static constexpr int count = 2;
};

template <class T>
using WordOf =
    std::conditional_t<sizeof(typename Parts<T>::Part) == 4, std::uint32_t, std::uint64_t>;

/// "Not yet published". All ones, which is a NaN among numbers and -1 among levels.
template <class Word>
inline constexpr Word sentinel = static_cast<Word>(~Word{0});

#ifdef __CUDA_ARCH__
#define QUINTET_RELAXED_ACCESS(Word, ptx_type, constraint)                                         \
  __device__ __forceinline__ Word load_relaxed(const Word* address) {                              \
    Word word;                                                                                     \
    asm volatile("ld.relaxed.gpu.global." ptx_type " %0, [%1];"                                    \
                 : "=" constraint(word)                                                            \
                 : "l"(address));                                                                  \
    return word;                                                                                   \
  }                                                                                                \
  __device__ __forceinline__ void store_relaxed(Word* address, Word word) {                        \
    asm volatile("st.relaxed.gpu.global." ptx_type " [%0], %1;" ::"l"(address), constraint(word)); \
  }
QUINTET_RELAXED_ACCESS(std::uint32_t, "u32", "r")
QUINTET_RELAXED_ACCESS(std::uint64_t, "u64", "l")
#undef QUINTET_RELAXED_ACCESS

__device__ __forceinline__ std::int32_t load_relaxed(const std::int8_t* address) {
  std::int32_t byte;
  asm volatile("ld.relaxed.gpu.global.s8 %0, [%1];" : "=r"(byte) : "l"(address));
  return byte;
}

__device__ __forceinline__ void store_relaxed(std::int8_t* address, std::int8_t byte) {
  asm volatile("st.relaxed.gpu.global.u8 [%0], %1;" ::"l"(address), "r"(std::int32_t{byte}));
}

__device__ __forceinline__ void store_release(std::int8_t* address, std::int32_t byte) {
  asm volatile("st.release.gpu.global.u8 [%0], %1;" ::"l"(address), "r"(byte) : "memory");
}

__device__ __forceinline__ void acquire_fence() {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
  asm volatile("fence.acquire.gpu;" ::: "memory");  // which waits for no store
#else
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#endif
}
#else
// Kokkos::atomic_load may compare and swap, with which waiting readers would hold up the writer.
template <class Word>
QUINTET_FUNCTION Word load_relaxed(const Word* address) {
  return __atomic_load_n(address, __ATOMIC_RELAXED);
}

template <class Word>
QUINTET_FUNCTION void store_relaxed(Word* address, Word word) {
  __atomic_store_n(address, word, __ATOMIC_RELAXED);
}

QUINTET_FUNCTION void store_release(std::int8_t* address, std::int8_t byte) {
  __atomic_store_n(address, byte, __ATOMIC_RELEASE);
}

QUINTET_FUNCTION void acquire_fence() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
#endif

/// std::bit_cast, which device code cannot call.
template <class To, class From>
QUINTET_FUNCTION To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// The part of a word by which a reader tells the sentinel. A double's upper half is enough.
template <class Word>
QUINTET_FUNCTION std::uint32_t mark_of(Word word) {
  return static_cast<std::uint32_t>(word >> (8 * sizeof(Word) - 32));
}

/// One flag as a reader found it: pending, or a published value.
template <class T>
struct Flag {
  using Word = WordOf<T>;

  Word words[Parts<T>::count] = {};

  static QUINTET_FUNCTION Flag pending() {
    Flag flag;
    flag.words[0] = sentinel<Word>;
    return flag;
  }

  /// All ones if it is pending, so that the largest of many tells whether any is.
  QUINTET_FUNCTION std::uint32_t mark() const {
    return max(mark_of(words[0]), mark_of(words[Parts<T>::count - 1]));
  }

  QUINTET_FUNCTION bool is_pending() const { return mark() == sentinel<std::uint32_t>; }

  static QUINTET_FUNCTION Flag of(const T& value) {
    if constexpr (Parts<T>::count == 1) {
      return {{same_bits<Word>(value)}};
    } else {
      return {{same_bits<Word>(value.real()), same_bits<Word>(value.imag())}};
    }
  }

  /// Part by part, as a CPU stalls when it loads as one what it has just stored as two.
  QUINTET_FUNCTION T value() const {
    using Part = typename Parts<T>::Part;
    if constexpr (Parts<T>::count == 1) {
      return same_bits<T>(words[0]);
    } else {
      return T(same_bits<Part>(words[0]), same_bits<Part>(words[1]));
    }
  }
};

/// A ticket counter, and then one or two buffers with a flag for each row. One fill with ones
/// resets it all.
template <class T>
struct ReadyFlags {
  using Word = WordOf<T>;
  using Ticket = std::uint64_t;  // Kokkos adds to unsigned long long by compare-and-swap
  static constexpr int parts = Parts<T>::count;
  /// The counter has its cache line to itself.
  static constexpr Index header_bytes = 128;

  /// The last ticket that was drawn, so that after a reset the first is zero.
  Ticket* last_ticket = nullptr;
  Word* words = nullptr;
  Index size = 0;
  int buffers = 1;

  static constexpr Index bytes_for(Index rows, int buffers = 1) {
    return header_bytes + buffers * rows * Index{sizeof(T)};
  }

  /// `memory` has bytes_for(rows, buffers).
  static ReadyFlags in(std::byte* memory, Index rows, int buffers = 1) {
    return {reinterpret_cast<Ticket*>(memory), reinterpret_cast<Word*>(memory + header_bytes), rows,
            buffers};
  }

  Index bytes() const { return bytes_for(size, buffers); }

  QUINTET_FUNCTION Flag<T> read(Index position) const {
    Flag<T> flag;
    for (int p = 0; p < parts; ++p) flag.words[p] = load_relaxed(words + position * parts + p);
    return flag;
  }

  /// For a launch before the one that waits.
  QUINTET_FUNCTION void reset(Index position) const {
    for (int p = 0; p < parts; ++p) store_relaxed(words + position * parts + p, sentinel<Word>);
  }

  /// A NaN that has the sentinel's mark is published as the same NaN without its sign.
  QUINTET_FUNCTION void publish(Index position, const T& value) const {
    const auto flag = Flag<T>::of(value);
    for (int p = 0; p < parts; ++p) {
      const Word word = flag.words[p];
      store_relaxed(words + position * parts + p,
                    mark_of(word) == sentinel<std::uint32_t> ? word & sentinel<Word> >> 1 : word);
    }
  }
};

/// One element of any array as a ready flag, at position 0.
template <class T>
QUINTET_FUNCTION ReadyFlags<T> flag_at(T* element) {
  return {nullptr, reinterpret_cast<WordOf<T>*>(element)};
}

}  // namespace quintet::detail::sptrsv

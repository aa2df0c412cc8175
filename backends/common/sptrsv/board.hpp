// How one thread hands a row's result to others within a launch: it posts it on a board.
//
// Why a reader sees the right value, in the C++ and the CUDA memory models alike:
//  1. An earlier launch on the same instance has blanked every word, which happens before this one.
//  2. Within the launch each word is stored once, and every access to it is atomic, at device
//  scope.
//     So there is no data race, and a load returns either the blank or the posted word.
//  3. A posted word is never the blank, so a reader can tell which it has. The parts of a complex
//     number are words of their own, and a reader waits for both.
//  4. The word is the whole message. No reader infers from it that any other memory is ready, so
//     relaxed order is enough and no fence is needed.
//
// Why no reader waits for ever: work is numbered so that it depends only on lower numbers, and a
// worker draws the next number as a ticket once it is running. The lowest unfinished ticket is thus
// held by a running worker, which has nothing to wait for. That holds in any launch order and with
// any share of the device. It needs only that a worker that has started is not starved, and that
// lanes in lockstep post before they wait for one another: see rows.hpp.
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

/// All ones: a NaN among numbers, and -1 among levels.
template <class Word>
inline constexpr Word blank_word = ~Word{0};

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
#endif

/// std::bit_cast, which device code cannot call.
template <class To, class From>
QUINTET_FUNCTION To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// What a reader found at one place of a board.
template <class T>
struct Note {
  using Word = WordOf<T>;

  Word words[Parts<T>::count] = {};

  static QUINTET_FUNCTION Note blank() {
    Note note;
    note.words[0] = blank_word<Word>;
    return note;
  }

  QUINTET_FUNCTION bool is_blank() const {
    return words[0] == blank_word<Word> || words[Parts<T>::count - 1] == blank_word<Word>;
  }

  static QUINTET_FUNCTION Note of(const T& value) {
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

/// A ticket counter, and then on each side a place for each row. One fill with ones blanks it all.
template <class T>
struct Board {
  using Word = WordOf<T>;
  using Ticket = std::uint64_t;  // Kokkos adds to unsigned long long by compare-and-swap
  static constexpr int parts = Parts<T>::count;
  /// The counter has its cache line to itself.
  static constexpr Index header_bytes = 128;

  /// The last ticket that was drawn, so that from the blank the first is zero.
  Ticket* last_ticket = nullptr;
  Word* words = nullptr;
  Index places = 0;
  int sides = 1;

  static constexpr Index bytes_for(Index rows, int sides = 1) {
    return header_bytes + sides * rows * Index{sizeof(T)};
  }

  /// `memory` has bytes_for(rows, sides).
  static Board in(std::byte* memory, Index rows, int sides = 1) {
    return {reinterpret_cast<Ticket*>(memory), reinterpret_cast<Word*>(memory + header_bytes), rows,
            sides};
  }

  Index bytes() const { return bytes_for(places, sides); }

  QUINTET_FUNCTION Note<T> read(Index place) const {
    Note<T> note;
    for (int p = 0; p < parts; ++p) note.words[p] = load_relaxed(words + place * parts + p);
    return note;
  }

  /// A NaN that has the blank's bits goes as the same NaN without its sign.
  QUINTET_FUNCTION void post(Index place, const T& value) const {
    const auto note = Note<T>::of(value);
    for (int p = 0; p < parts; ++p) {
      const Word word = note.words[p];
      store_relaxed(words + place * parts + p, word == blank_word<Word> ? word >> 1 : word);
    }
  }
};

}  // namespace quintet::detail::sptrsv

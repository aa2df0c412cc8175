#pragma once

#include "primitives/parallel.hpp"
#include "primitives/sort_keys.hpp"
#include "runtime/context.hpp"

namespace quintet::detail {

/// A stable sort by bucket. The result is in `keys` or in a temporary.
template <class Exec>
const std::uint64_t* radix_sort(Context<Exec>& context, const SortKeys& format, std::uint64_t* keys,
                                Index count);

template <class KeyOf>
struct StoreKey {
  std::uint64_t* keys;
  KeyOf key_of;

  KOKKOS_FUNCTION void operator()(Index i) const { keys[i] = key_of(i); }
};

/// key_of(i) for each i below `count`, sorted by bucket, in a temporary.
template <class Exec, class KeyOf>
const std::uint64_t* sorted_keys(Context<Exec>& context, const char* label, const SortKeys& format,
                                 Index count, const KeyOf& key_of) {
  auto* keys = context.template temporary<std::uint64_t>(count);
  for_each(context.exec, label, count, StoreKey<KeyOf>{keys, key_of});
  return radix_sort(context, format, keys, count);
}

}  // namespace quintet::detail

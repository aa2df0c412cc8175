#include "conv/segments.hpp"

#include <numeric>

#include "conv/map.hpp"
#include "instances.hpp"

namespace quintet::detail::conv {
namespace {

constexpr const char* segments_label = "quintet::conv::segments";

template <class Exec, class T>
void send(const Exec& exec, const std::vector<T>& values, T* to) {
  upload(exec, DeviceSpan<T, typename Exec::memory_space>(to, values.size()),
         [&](std::size_t i) { return values[i]; });
}

template <class Exec>
PairPositions number_pairs(Context<Exec>& context, const Map& map) {
  const MapEntries entries = map.entries;
  const Index inputs = map.features.inputs;
  const int volume = entries.z_groups.volume;
  std::vector<Index> earlier(volume);
  std::exclusive_scan(map.features.pairs_at.begin(), map.features.pairs_at.end(), earlier.begin(),
                      Index{0});
  auto* pairs_before = context.template temporary<Index>(volume);
  send(context.exec, earlier, pairs_before);

  Block memory;
  int* of_inputs = nullptr;
  int* of_outputs = nullptr;
  std::tie(of_inputs, of_outputs) = context.template borrowed<int, int>(
      segments_label, memory, volume * inputs, volume * entries.rows);
  fill(context.exec, segments_label, volume * inputs, of_inputs, int{absent});
  const Index count = volume * entries.rows;
  scan(
      context.exec, segments_label, count,
      KOKKOS_LAMBDA(Index i) {
        return entries.input_at(static_cast<int>(i / entries.rows), i % entries.rows) == absent ? 0
                                                                                                : 1;
      },
      KOKKOS_LAMBDA(Index i, Index pair) {
        if (i == count) return;
        const auto tap = static_cast<int>(i / entries.rows);
        const int input = entries.input_at(tap, i % entries.rows);
        const auto position = static_cast<int>(pair - pairs_before[tap]);
        of_outputs[i] = input == absent ? absent : position;
        if (input != absent) of_inputs[tap * inputs + input] = position;
      });
  return {of_inputs, of_outputs, memory};
}

}  // namespace

template <class Exec>
const Segments& segments_of(Context<Exec>& context, const Map& map, int padding_percent) {
  const std::lock_guard lock(map.mutex);
  if (const auto found = map.segments.find(padding_percent); found != map.segments.end()) {
    return found->second;
  }
  Segments segments = {group_taps(map.features, padding_percent)};
  if (const std::vector<Segment>& list = segments.grouping.segments; !list.empty()) {
    if (!map.positions) map.positions = number_pairs(context, map);
    segments.positions = &*map.positions;
    const auto [on_device] =
        context.template borrowed<Segment>(segments_label, segments.memory, std::ssize(list));
    send(context.exec, list, on_device);
    segments.list = on_device;
  }
  return map.segments.emplace(padding_percent, std::move(segments)).first->second;
}

#define QUINTET_INSTANTIATE(Exec) \
  template const Segments& segments_of(Context<Exec>&, const Map&, int);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv

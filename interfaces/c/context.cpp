// Contexts.
#include "call.hpp"
#include "kokkos.hpp"

using namespace quintet::c;

quintet_status quintet_context_create(quintet_context* context, quintet_place place, void* stream) {
  return guarded(__func__, [&](Call& /*call*/) {
    clear_handle(context);
    enumerator<int>(place, 2, "place");
    if (place == QUINTET_HOST && stream != nullptr) {
      throw quintet::ArgumentError("a context on the host takes no stream");
    }
    start_kokkos();
    auto made = std::make_unique<ContextHandle>();
    made->place = place;
    if (place == QUINTET_DEVICE) made->device = on_stream(stream);
    hand_over(std::move(made), context);
  });
}

quintet_status quintet_context_wait(quintet_context context) {
  return guarded(__func__, [&](Call& call) {
    const ContextHandle& found = call.enter(context);
    found.place == QUINTET_HOST ? found.host.fence() : found.device.fence();
  });
}

quintet_status quintet_context_destroy(quintet_context context) {
  return destroy<ContextHandle>(__func__, context);
}

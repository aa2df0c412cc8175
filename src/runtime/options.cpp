#include <quintet/error.hpp>
#include <quintet/options.hpp>

namespace quintet {

std::string_view to_string(Op op) {
  switch (op) {
    case Op::none:
      return "none";
    case Op::transpose:
      return "transpose";
    case Op::conjugate_transpose:
      return "conjugate_transpose";
  }
  throw ArgumentError("there is no Op with the value ", static_cast<int>(op));
}

std::string_view to_string(Backend backend) {
  switch (backend) {
    case Backend::automatic:
      return "automatic";
    case Backend::tuned:
      return "tuned";
    case Backend::generic:
      return "generic";
  }
  throw ArgumentError("there is no Backend with the value ", static_cast<int>(backend));
}

std::string_view to_string(Storage storage) {
  switch (storage) {
    case Storage::exact:
      return "exact";
    case Storage::float32:
      return "float32";
  }
  throw ArgumentError("there is no Storage with the value ", static_cast<int>(storage));
}

}  // namespace quintet

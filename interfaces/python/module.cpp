// quintet._core, on which the Python package is a thin layer.
#include "places.hpp"

namespace quintet::python {
namespace {

template <class Kind>
nb::object bind_error(nb::module_& core, const char* name, nb::handle base, nb::handle builtin) {
  return nb::exception<Kind>(core, name, nb::make_tuple(base, builtin));
}

void bind_errors(nb::module_& core) {
  const nb::exception<Error> error(core, "Error");
  bind_error<ArgumentError>(core, "ArgumentError", error, PyExc_ValueError);
  bind_error<ShapeError>(core, "ShapeError", error, PyExc_ValueError);
  bind_error<AliasError>(core, "AliasError", error, PyExc_ValueError);
  const auto structure =
      bind_error<StructureError>(core, "StructureError", error, PyExc_ValueError);
  bind_error<SingularError>(core, "SingularError", structure, PyExc_ArithmeticError);
  bind_error<DeviceError>(core, "DeviceError", error, PyExc_RuntimeError);
  bind_error<StateError>(core, "StateError", error, PyExc_RuntimeError);
  bind_error<OverflowError>(core, "OverflowError", error, PyExc_OverflowError);
  bind_error<OutOfMemoryError>(core, "OutOfMemoryError", error, PyExc_MemoryError);
  bind_error<c::UnsupportedError>(core, "UnsupportedError", error, PyExc_TypeError);
}

nb::list names_of(std::initializer_list<std::pair<bool, const char*>> types) {
  nb::list names;
  for (const auto& [is_compiled, name] : types) {
    if (is_compiled) names.append(name);
  }
  return names;
}

void bind_all(nb::module_& core) {
  nb::set_leak_warnings(false);  // as PyTorch keeps objects past the interpreter's end
  core.attr("version") = QUINTET_VERSION;
  core.attr("has_gpu") = c::has_device;
  core.attr("scalar_types") = names_of({{QUINTET_ENABLE_FLOAT, "float32"},
                                        {QUINTET_ENABLE_DOUBLE, "float64"},
                                        {QUINTET_ENABLE_COMPLEX_FLOAT, "complex64"},
                                        {QUINTET_ENABLE_COMPLEX_DOUBLE, "complex128"}});
  core.attr("index_types") =
      names_of({{true, "int32"},
                {QUINTET_ENABLE_ORDINAL_INT64 + QUINTET_ENABLE_OFFSET_INT64 == 2, "int64"}});
  bind_errors(core);
  bind_plans(core);
  bind_builders(core);
  bind_conv(core);
}

}  // namespace
}  // namespace quintet::python

NB_MODULE(_core, bound) { quintet::python::bind_all(bound); }

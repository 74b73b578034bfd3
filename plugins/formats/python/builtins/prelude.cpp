// The standard modules that are written in Python, embedded by the build from python/.

#include "prelude.hpp"

namespace triode::python {
namespace {

constexpr std::string_view prelude =
#include "prelude.inc"
    ;
constexpr std::string_view complex_math =
#include "complex_math.inc"
    ;
constexpr std::string_view operator_functions =
#include "operator_functions.inc"
    ;

}  // namespace

std::string_view standard_module(std::string_view name) {
  if (name == "prelude") return prelude;
  if (name == "cmath") return complex_math;
  return name == "operator" ? operator_functions : "";
}

}  // namespace triode::python

// Registering a scalar function. A plugin writes a plain struct with `help` and, as static members,
// the fields of ScalarFunction. TRIODE_PLUGIN registers it, and expressions call it as
//
//   Expr(scalar_function<BitLength>, {x})

#pragma once

#include <triode/ir/expr.hpp>
#include <triode/plugin/registry.hpp>

namespace triode {

template <class T>
inline constexpr ScalarFunction scalar_function = [] {
  ScalarFunction function{T::name, T::cost, T::type, T::evaluate, T::spelling};
  if constexpr (requires { T::library; }) function.library = T::library;
  if constexpr (requires { T::derivative; }) function.derivative = T::derivative;
  return function;
}();

class ScalarFunctionExtension : public Extension {
 public:
  static constexpr auto kind = "scalar function";

  virtual const ScalarFunction& function() const = 0;
};

/// For parse(). The registry must outlive it.
inline FindFunction functions_of(const Registry& registry) {
  return [&registry](std::string_view name) {
    const auto* found = registry.find<ScalarFunctionExtension>(name);
    return found != nullptr ? &found->function() : nullptr;
  };
}

template <class T>
requires requires { T::spelling; }
struct detail::Registered<T> {
  struct type final : ScalarFunctionExtension {
    const ScalarFunction& function() const override { return scalar_function<T>; }
  };
};

}  // namespace triode

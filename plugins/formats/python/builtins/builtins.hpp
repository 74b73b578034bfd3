// Python's own functions, which unlike a plugin's may use the evaluator.

#pragma once

#include <triode/plugin/functions.hpp>

namespace triode::python {

class Evaluator;

struct Intrinsic {
  const char* signature;
  Value (*build)(Evaluator&, std::span<const Value>);

  Functions::Definition native() const;
};

/// "builtins.len", "list.append" and the like.
std::optional<Functions::Definition> python_definition(const std::string& qualified);

/// "math.sin" and the like.
std::optional<Functions::Definition> math_definition(const std::string& name);

}  // namespace triode::python

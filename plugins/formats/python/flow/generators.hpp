// Generator expressions and `map`, whose items are computed only when they are asked for.

#pragma once

#include <triode/plugin/functions.hpp>

#include "../evaluator/scopes.hpp"

namespace triode::python {

class Evaluator;

bool is_generator(const Value& value);

/// Whether a built-in may stop early, or do something between one item and the next.
bool takes_items_lazily(const std::string& qualified);

/// The names that the generators among a node's children may read after it has been evaluated.
NameSet read_by_generators(const Node& node);

/// The built-ins that make or consume iterators: "builtins.zip", "builtins.any".
std::optional<Functions::Definition> iterator_definition(const std::string& qualified);

}  // namespace triode::python

// Value types: classes in a plugin's Python whose instances stand for objects of the host's.
//
// Such an object is converted when it is received and made anew when it is returned, both by
// functions of the plugin's that the host runs. docs/plugins.md describes what a plugin writes.

#pragma once

#include "../evaluator/evaluator.hpp"

namespace triode::python {

/// What a plugin has in place of this object or class of the host's, if any has.
std::optional<Value> receive_value_type(Evaluator& e, const HostObject& object);

/// "builtins._ask_host" and the like.
std::optional<Functions::Definition> value_type_definition(const std::string& qualified);

}  // namespace triode::python

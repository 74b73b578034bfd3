#include "top_level.hpp"

namespace triode::python {

bool declare_globals(Evaluator&, const Node&) { return false; }
bool rebind_global(Evaluator&, const std::string&, const Value&) { return false; }
bool rebind_member(Evaluator&, const Value&, const std::string&, const Value&) { return false; }
std::optional<Functions::Definition> top_level_definition(const std::string&) { return {}; }

}  // namespace triode::python

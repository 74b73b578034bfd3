#include "generators.hpp"

namespace triode::python {

bool is_generator(const Value&) { return false; }
bool takes_items_lazily(const std::string& qualified) {
  return qualified == "builtins.zip" || qualified == "builtins.enumerate";
}
void loop_over_generator(Evaluator&, const Node&, const Value&) {}
NameSet read_by_generators(const Node&) { return {}; }
std::optional<Functions::Definition> iterator_definition(const std::string&) { return {}; }

}  // namespace triode::python

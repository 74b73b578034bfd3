#include "top_level.hpp"

#include "../builtins/builtins.hpp"
#include "../builtins/text.hpp"
#include "../objects/classes.hpp"
#include "script.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;

Value set_attribute(Evaluator& e, Args a) {
  const Value name = spelt_out(e, a[1]);
  if (!name.as<std::string>()) e.wrong_type(name, "is not a fixed string");
  e.classes().set_attribute(a[0], *name.as<std::string>(), a[2]);
  return {};
}

/// What a file prints as it is imported is no part of a call. It may keep `print` for later,
/// though.
Value print_unless_importing(Evaluator& e, Args a) {
  if (Script::running(e)) return {};
  CallArguments given{*a[0].items()};
  for (const std::string& key : a[1].as<Dict>()->keys)
    given.keywords.emplace_back(key, e.subscript(a[1], key));
  return e.call(Builtin{"builtins.print"}, std::move(given));
}

}  // namespace

bool declare_globals(Evaluator& evaluator, const Node& statement) {
  Script* script = Script::running(evaluator);
  if (script) script->declare_globals(statement);
  return script != nullptr;
}

bool rebind_global(Evaluator& evaluator, const std::string& name, const Value& value) {
  Script* script = Script::running(evaluator);
  return script && script->rebind_global(name, value);
}

bool rebind_member(Evaluator& evaluator, const Value& object, const std::string& name,
                   const Value& value) {
  Script* script = Script::running(evaluator);
  return script && script->rebind_member(object, name, value);
}

std::optional<Functions::Definition> top_level_definition(const std::string& qualified) {
  if (qualified == "builtins.setattr")
    return Intrinsic{"object, name, value, /", set_attribute}.native();
  if (qualified == "builtins._print")
    return Intrinsic{"*items, **options", print_unless_importing}.native();
  return std::nullopt;
}

}  // namespace triode::python

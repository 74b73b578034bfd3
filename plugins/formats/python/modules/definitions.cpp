// What a qualified name stands for: a function of Python's own, of a plugin, or of the user's.

#include "../builtins/builtins.hpp"
#include "../builtins/prelude.hpp"
#include "../evaluator/calls.hpp"
#include "../evaluator/dialect.hpp"
#include "../evaluator/evaluator.hpp"
#include "../host/inputs.hpp"
#include "modules.hpp"

namespace triode::python {
namespace {

/// A string's text, or a name with its attributes.
std::string dotted(const Node& node) {
  return node.kind == Kind::attribute ? dotted(node[0]) + "." + node.text : node.text;
}

}  // namespace

std::optional<Functions::Definition> Modules::definition(const std::string& qualified) {
  if (auto own = python_definition(qualified)) return own;
  if (auto own = e_.dialect().definition(qualified)) return own;
  const std::size_t dot = qualified.rfind('.');
  if (const std::string_view text = standard_module(qualified.substr(0, dot));
      !text.empty() && dot != std::string::npos)
    return member(library_module(qualified.substr(0, dot), text), qualified.substr(dot + 1));
  for (std::size_t end = qualified.size(); end != std::string::npos && end > 0;
       end = qualified.rfind('.', end - 1)) {
    const auto* functions = e_.registry().find<Functions>(qualified.substr(0, end));
    if (functions == nullptr) continue;
    if (auto found = functions->find(qualified)) return found;
    for (const auto& [module, text, with_python_values] : functions->sources()) {
      if (dot == std::string::npos || module != qualified.substr(0, dot)) continue;
      if (with_python_values) with_python_values_.insert(module);
      Module& library = library_module(module, text);
      const auto found = library.definitions->find(qualified.substr(dot + 1));
      if (found == library.definitions->end() || found->second->kind == Kind::import ||
          found->second->kind == Kind::import_from)
        continue;
      // A class has no value yet while its own statement runs.
      if (const std::optional<Value> value = member(library, found->first))
        return e_.usable(*value, qualified);
    }
  }
  return std::nullopt;
}

bool Modules::takes_python_values(const std::string& qualified) const {
  return with_python_values_.contains(qualified.substr(0, qualified.rfind('.')));
}

/// The user's own implementation, except within that, where the name means what it did before.
std::optional<Value> Modules::stand_in(const std::string& qualified) {
  std::optional<Value> found;
  if (e_.request().host == nullptr) {
    found = registered_in_files(qualified);
  } else if (const HostValue value = e_.request().host->implementation(qualified);
             value.kind != HostValue::Kind::missing) {
    found = e_.usable(e_.inputs().receive(value, qualified), qualified);
  }
  const auto* function = found ? found->as<Function>() : nullptr;
  return function && e_.calls().is_running(*function) ? std::nullopt : found;
}

/// A top-level function under `@triode.implements("qualified")`, in any file read so far.
std::optional<Value> Modules::registered_in_files(const std::string& qualified) {
  const auto registers = [&](const Node& decorator) {
    return decorator.kind == Kind::call && decorator[0].text == "implements" &&
           decorator.size() == 2 && dotted(decorator[1]) == qualified;
  };
  for (auto& [key, module] : modules_)
    for (const Node& statement : module.syntax->children)
      if (statement.kind == Kind::function && std::ranges::any_of(statement[2].children, registers))
        return member(module, statement.text);
  return std::nullopt;
}

/// A constant's value; anything else stays a name until it is called.
Value Modules::builtin(const std::string& qualified) {
  const std::optional<Functions::Definition> found = definition(qualified);
  const Value* value = found ? std::get_if<Value>(&*found) : nullptr;
  return value && !value->as<Function>() ? *value : Builtin{qualified};
}

}  // namespace triode::python

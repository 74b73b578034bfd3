// Modules that are read from text: the driver's file, its neighbours, and plugins' Python.

#include <mutex>

#include <triode/support/files.hpp>

#include "evaluator.hpp"
#include "offer.hpp"
#include "script/script.hpp"

namespace triode::python {
namespace {

/// Every variant of a function, and every attempt at one, reads the same few files.
std::shared_ptr<const Node> syntax_of(const std::shared_ptr<const SourceFile>& source,
                                      const std::string& key) {
  constexpr std::size_t files_kept = 32;
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Node>> parsed;
  const std::lock_guard lock(mutex);
  if (const auto found = parsed.find(key); found != parsed.end()) return found->second;
  auto syntax = std::make_shared<const Node>(python::parse(source));
  if (parsed.size() == files_kept) parsed.clear();
  return parsed[key] = std::move(syntax);
}

/// A string's text, or a name with its attributes.
std::string dotted(const Node& node) {
  return node.kind == Kind::attribute ? dotted(node[0]) + "." + node.text : node.text;
}

}  // namespace

Module& Evaluator::load(const std::shared_ptr<const SourceFile>& source) {
  const auto [entry, added] = modules_.try_emplace(source->name + "\n" + source->text);
  Module& module = entry->second;
  if (added) module = {source, syntax_of(source, entry->first), {.module = &module}};
  return module;
}

Module& Evaluator::library_module(const std::string& name, std::string_view text) {
  static std::mutex mutex;
  static std::map<const char*, Module> parsed;
  const auto [entry, added] = libraries_.try_emplace(text.data());
  if (!added) return entry->second;

  const std::lock_guard lock(mutex);
  if (!parsed.contains(text.data())) {
    const auto source = std::make_shared<const SourceFile>(SourceFile{name, std::string(text)});
    const auto syntax = std::make_shared<const Node>(python::parse(source));
    const auto definitions = std::make_shared<std::map<std::string, const Node*>>();
    for (const Node& statement : syntax->children)
      for (const std::string& bound : bound_names(statement)) (*definitions)[bound] = &statement;
    parsed[text.data()] = {.source = source, .syntax = syntax, .definitions = definitions};
  }
  Module& module = entry->second = parsed[text.data()];
  module.scope = {.module = &module, .library = true};
  return module;
}

std::optional<Value> Evaluator::member(Module& module, const std::string& name) {
  if (!module.scope.library) {
    script_->require(module, name);
    script_->run(module);
  } else if (const auto found = module.definitions->find(name);
             found != module.definitions->end() && module.started.insert(found->second).second) {
    // A library's top level is definitions alone, in any order.
    if (const std::optional<Diagnostic> refusal = Script::execute(*this, module, *found->second))
      module.scope.variables[name] = make_object<Unusable>(*refusal);
  }
  if (const auto found = module.scope.variables.find(name); found != module.scope.variables.end())
    return found->second;
  for (const Value& library : module.star_imports)
    if (const std::string qualified = library.as<Builtin>()->name + "." + name;
        definition(qualified))
      return builtin(qualified);
  if (name == "print" && Script::running(*this)) return Builtin{"builtins._print"};
  return std::nullopt;
}

/// A neighbouring file that no plugin stands in for, and otherwise a name for plugins to know.
Value Evaluator::import_module(const std::string& name) {
  if (scope().library) return Builtin{name};
  Module* file = script_ ? script_->import(name) : Script::steps(*this, name, span).back().file;
  return file ? make_object<ModuleObject>(*file) : Builtin{name};
}

void Evaluator::import(const Node& statement) {
  for (const Node& alias : statement.children) {
    const std::string name = *bound_names(alias).begin();
    if (statement.kind == Kind::import) {
      const Value last = import_module(alias.text);
      bind(name, alias[0] ? last : import_module(name));
      continue;
    }
    if (alias.text == "*" && scope().module && !scope().library) {
      script_->import_everything(statement.text);
      continue;
    }
    const Value package = import_module(statement.text);
    const auto* file = package.as<ModuleObject>();
    // An unusable value is an error only where it is used.
    std::optional<Value> value = file ? member(*file->module, alias.text) : std::nullopt;
    if (!value) {
      const Value part = import_module(submodule_name(statement.text, alias.text));
      value = part.as<ModuleObject>() ? part : attribute(package, alias.text);
    }
    bind(name, *value);
  }
}

/// A top-level function under `@triode.implements("qualified")`, in any file read so far.
std::optional<Value> Evaluator::registered_in_files(const std::string& qualified) {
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

/// The one asked for; else the only function, or one called "kernel", or the only one that takes
/// the given arguments and that no other calls.
Value Evaluator::entry_function() {
  Module& module = load(read_source(request_.path));
  std::vector<std::string> all;
  std::vector<std::string> fitting;
  std::vector<std::string> callable;
  NameSet used;
  for (const Node& statement : module.syntax->children)
    if (statement.kind == Kind::function) used.merge(read_names(statement));
  for (const Node& statement : module.syntax->children) {
    if (statement.kind != Kind::function) continue;
    all.push_back(statement.text);
    const auto takes = [&](const auto& keyword) {
      const bool may_be_symbol =
          Dialect::is_typed(statement) && keyword.second.kind == HostValue::Kind::number;
      return may_be_symbol ||
             std::ranges::count(statement[0].children, keyword.first, &Node::text) > 0;
    };
    const auto takes_or_spares = [&](const auto& keyword) {
      return takes(keyword) || request_.spares.contains(keyword.first);
    };
    if (used.contains(statement.text)) continue;
    if (std::ranges::all_of(request_.keywords, takes)) fitting.push_back(statement.text);
    if (std::ranges::any_of(request_.keywords, takes) && can_be_called(statement, request_) &&
        std::ranges::all_of(request_.keywords, takes_or_spares))
      callable.push_back(statement.text);
  }
  if (fitting.empty()) fitting = callable;
  if (request_.entry.empty()) programs_in(*module.syntax);
  if (all.empty()) fail("'{}' defines no function", request_.path);
  std::string name = request_.entry;
  if (name.empty() && all.size() == 1) name = all.front();
  if (name.empty() && std::ranges::count(all, "kernel") > 0) name = "kernel";
  if (name.empty() && fitting.size() == 1) name = fitting.front();
  if (name.empty())
    fail("'{}' defines several functions ({}); name the entry", request_.path, join(all));
  script_ = std::make_shared<Script>(*this, module, name);
  const std::optional<Value> function = member(module, name);
  if (!function) fail("'{}' has no function '{}'{}", request_.path, name, suggestion(name, all));
  return usable(*function, name);
}

}  // namespace triode::python

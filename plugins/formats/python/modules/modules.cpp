#include "modules.hpp"

#include <mutex>

#include <triode/support/files.hpp>

#include "../syntax/mangling.hpp"
#include "script.hpp"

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
  auto syntax = std::make_shared<Node>(python::parse(source));
  mangle_private_names(*syntax);
  if (parsed.size() == files_kept) parsed.clear();
  return parsed[key] = std::move(syntax);
}

}  // namespace

Module& Modules::load(const std::shared_ptr<const SourceFile>& source) {
  const auto [entry, added] = modules_.try_emplace(source->name + "\n" + source->text);
  Module& module = entry->second;
  if (added) module = {source, syntax_of(source, entry->first), {.module = &module}};
  return module;
}

Module& Modules::library_module(const std::string& name, std::string_view text) {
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

std::optional<Value> Modules::member(Module& module, const std::string& name) {
  if (!module.scope.library) {
    script_->require(module, name);
    script_->run(module);
  } else if (const auto found = module.definitions->find(name);
             found != module.definitions->end() && module.started.insert(found->second).second) {
    // A library's top level is definitions alone, in any order. They run before the entry, where
    // arrays that are deferred here must not be stored.
    if (found->second->kind == Kind::assign && holds(*found->second, Kind::call)) e_.settle();
    if (const std::optional<Diagnostic> refusal = Script::execute(e_, module, *found->second))
      module.scope.variables[name] = make_object<Unusable>(*refusal);
  }
  if (const auto found = module.scope.variables.find(name); found != module.scope.variables.end())
    return found->second;
  for (const Value& library : module.star_imports)
    if (const std::string qualified = library.as<Builtin>()->name + "." + name;
        definition(qualified))
      return builtin(qualified);
  if (name == "print" && Script::running(e_)) return Builtin{"builtins._print"};
  return std::nullopt;
}

/// A neighbouring file that no plugin stands in for, and otherwise a name for plugins to know.
Value Modules::import_module(const std::string& name) {
  if (e_.scope().library) return Builtin{name};
  Module* file = script_ ? script_->import(name) : Script::steps(e_, name, e_.span).back().file;
  if (file && e_.is_optional())
    e_.refuse("importing '{}' runs Python code; import it outside", name);
  return file ? make_object<ModuleObject>(*file) : Builtin{name};
}

void Modules::import(const Node& statement) {
  for (const Node& alias : statement.children) {
    const std::string name = *bound_names(alias).begin();
    if (statement.kind == Kind::import) {
      const Value last = import_module(alias.text);
      e_.bind(name, alias[0] ? last : import_module(name));
      continue;
    }
    if (alias.text == "*" && e_.scope().module && !e_.scope().library) {
      script_->import_everything(statement.text);
      continue;
    }
    const Value package = import_module(statement.text);
    const auto* file = package.as<ModuleObject>();
    // An unusable value is an error only where it is used.
    std::optional<Value> value = file ? member(*file->module, alias.text) : std::nullopt;
    if (!value) {
      const Value part = import_module(submodule_name(statement.text, alias.text));
      value = part.as<ModuleObject>() ? part : e_.attribute(package, alias.text);
    }
    e_.bind(name, *value);
  }
}

Modules::Modules(Evaluator& evaluator) : e_(evaluator) {}
Modules::~Modules() = default;

std::optional<Value> Modules::start(Module& main, const std::string& entry) {
  script_ = std::make_unique<Script>(e_, main, entry);
  return member(main, entry);
}

}  // namespace triode::python

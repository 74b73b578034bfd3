#include "script.hpp"

#include <filesystem>

#include <triode/support/files.hpp>

#include "../evaluator/dialect.hpp"
#include "../flow/exceptions.hpp"
#include "../flow/flow.hpp"
#include "libraries.hpp"
#include "modules.hpp"

namespace triode::python {
namespace {

namespace fs = std::filesystem;

/// Whether nothing but rebinding it can change what a variable means.
bool is_immutable(const Value& value) {
  if (value.items()) return !is_list(value) && std::ranges::all_of(*value.items(), is_immutable);
  return value.is_none() || value.as<Number>() || value.as<std::string>() || value.as<DType>() ||
         value.as<Unusable>();
}

bool is_mutable_now(const Slice::Variable& variable) {
  const auto& variables = variable.first->scope.variables;
  const auto found = variables.find(variable.second);
  return found != variables.end() && !is_immutable(found->second);
}

bool is_import(const Node& statement) {
  return statement.kind == Kind::import || statement.kind == Kind::import_from;
}

/// A refusal, placed at the top-level statement that is to blame for it.
Diagnostic blamed(const Node& statement, const Diagnostic& refusal) {
  // It has merely read what an earlier statement left unusable.
  if (!refusal.notes.empty() && refusal.notes.front().message == "that comes from here")
    return {refusal.notes.front().where, refusal.message};
  if (refusal.where.file == statement.span.file && refusal.where.line == statement.span.line)
    return refusal;
  return {statement.span, format("{} (at {})", refusal.message, refusal.where)};
}

}  // namespace

Script::Script(Evaluator& evaluator, Module& main, const std::string& entry)
    : e_(evaluator),
      slice_(
          [&evaluator](const std::string& name, const Span& from) -> std::vector<ImportStep> {
            try {
              return steps(evaluator, name, from);
            } catch (const Error&) {
              // The same error arises again if the import turns out to be needed.
              return {{name, nullptr}};
            }
          },
          roots(evaluator, main, entry)) {}

std::vector<Slice::Variable> Script::roots(Evaluator& evaluator, Module& main,
                                           const std::string& entry) {
  std::vector<Slice::Variable> found{{&main, entry}};
  for (const std::string& key : evaluator.plan().top_level_names) {
    const std::size_t cut = key.rfind('\n');
    found.emplace_back(&evaluator.modules().load(read_source(key.substr(0, cut))),
                       key.substr(cut + 1));
  }
  return found;
}

void Script::require(Module& module, const std::string& name) {
  if (!slice_.covers(module, name) &&
      e_.plan().top_level_names.insert(module.source->name + "\n" + name).second)
    throw Replan();
}

Script* Script::running(Evaluator& evaluator) {
  Script* script = evaluator.modules().script();
  return script && script->current_ ? script : nullptr;
}

// Statements.

std::optional<Diagnostic> Script::execute(Evaluator& e, Module& module, const Node& statement) {
  Frame frame{&module.scope};
  const Setting inside(e.frame, &frame);
  const Setting<Target*> uncaught(e.exceptions().handler, nullptr);
  const Setting<Dialect::Call*> unbound(e.dialect().current, nullptr);
  const Setting no_callers(e.callers, {});
  try {
    e.flow().before_the_entry([&] { e.execute(statement); });
  } catch (const NeedsGrowing&) {
    throw;
  } catch (const Error& error) {
    return error.diagnostic();
  }
  return std::nullopt;
}

void Script::run(Module& module) {
  if (std::exchange(module.running, true)) return;
  e_.settle();
  const fs::path path = module.source->name;
  module.scope.variables["__name__"] =
      (path.stem() == "__init__" ? path.parent_path() : path).stem().string();
  for (const Node& statement : module.syntax->children)
    if (slice_.contains(statement)) run(module, statement);
}

void Script::run(Module& module, const Node& statement) {
  const Slice::Changes changes = slice_.changes(statement);
  // The analysis cannot tell a number from an array, nor see that a module has been imported.
  if (changes.rebound.empty() && !changes.library && !is_import(statement) &&
      std::ranges::none_of(changes.holders, is_mutable_now))
    return;
  Current current{&statement};
  const Setting running(current_, &current);
  const auto parts = is_guarded_import(statement)
                         ? std::vector{&statement[0], &statement[2], &statement[3]}
                         : std::vector{&statement};
  for (const Node* part : parts)
    if (const std::optional<Diagnostic> refusal = execute(e_, module, *part))
      return spoil(changes, statement, *refusal);
  // Paths that meet within the statement carry on only the variables that it binds itself.
  const NameSet own = bound_names(statement);
  for (const auto& [variable, value] : current.assigned)
    if (variable.first == &module && !own.contains(variable.second))
      module.scope.variables[variable.second] = value;
}

/// A `try` around imports of neighbouring files, which therefore succeed.
bool Script::is_guarded_import(const Node& statement) {
  const auto succeeds = [&](const Node& inner) {
    if (!is_import(inner)) return false;
    return std::ranges::all_of(inner.children, [&](const Node& alias) {
      const bool whole = inner.kind == Kind::import;
      const Module* file = steps(e_, whole ? alias.text : inner.text, inner.span).back().file;
      return file &&
             (whole || alias.text == "*" || bound_names(*file->syntax).contains(alias.text));
    });
  };
  return statement.kind == Kind::try_ && std::ranges::all_of(statement[0].children, succeeds);
}

void Script::spoil(const Slice::Changes& changes, const Node& statement,
                   const Diagnostic& refusal) {
  Diagnostic reason = blamed(statement, refusal);
  if (changes.library)
    fail(statement.span,
         "this statement may change what a library does, and cannot be compiled: {}",
         reason.message);
  const NameSet own = bound_names(statement);
  const Value direct = make_object<Unusable>(reason);
  const Value indirect = make_object<Unusable>(Diagnostic{
      statement.span,
      "a top-level statement may change it, and cannot be evaluated: " + reason.message});
  for (const Slice::Variable& variable : changes.holders)
    if (is_mutable_now(variable)) variable.first->scope.variables[variable.second] = indirect;
  for (const auto& [module, name] : changes.rebound) {
    if (name != any_field) {
      const bool named = module->source == statement.span.file && own.contains(name);
      module->scope.variables[name] = named ? direct : indirect;
      continue;
    }
    for (auto& [each, value] : module->scope.variables) value = indirect;
  }
}

// Imports.

std::vector<ImportStep> Script::steps(Evaluator& e, const std::string& name, const Span& from) {
  const std::string& main = e.request().path;
  const std::size_t dots = std::min(name.find_first_not_of('.'), name.size());
  fs::path folder = fs::path(dots > 0 || main.empty() ? from.file->name : main).parent_path();
  for (std::size_t k = 1; k < dots; ++k) folder /= "..";
  const auto read = [&](const fs::path& path) -> Module* {
    if (!fs::is_regular_file(path)) return nullptr;
    // The running module may differ from its file, and only the host can say how.
    if (e.request().host)
      e.refuse("import '{}' at the top of the file rather than inside the function", name);
    return &e.modules().load(
        read_source(fs::equivalent(path, main) ? fs::path(main) : path.lexically_normal()));
  };

  std::vector<ImportStep> found;
  if (dots > 0) found.push_back({name.substr(0, dots), read(folder / "__init__.py")});
  bool provided = false;
  for (std::size_t begin = dots; begin < name.size();) {
    const std::size_t end = std::min(name.find('.', begin), name.size());
    const std::string prefix = name.substr(0, end);
    provided = provided || e.dialect().provides(prefix) || e.registry().find<Functions>(prefix);
    folder /= name.substr(begin, end - begin);
    Module* file = provided ? nullptr : read(folder / "__init__.py");
    found.push_back({prefix, file || provided ? file : read(fs::path(folder) += ".py")});
    begin = end + 1;
  }
  return found;
}

Module* Script::import(const std::string& name) {
  Module* package = nullptr;
  for (const auto& [prefix, file] : steps(e_, name, e_.span)) {
    const bool first = file && !file->running;
    if (file) run(*file);
    if (first && package)
      package->scope.variables[libraries::last_name(prefix)] = make_object<ModuleObject>(*file);
    package = file;
  }
  return package;
}

/// The library's names replace the module's variables, and stand behind those that it binds later.
void Script::take_names(const Builtin& library) {
  Module& module = *e_.scope().module;
  module.star_imports.insert(module.star_imports.begin(), library);
  for (auto& [name, value] : module.scope.variables) {
    if (name.starts_with('_')) continue;
    if (const std::string qualified = library.name + "." + name;
        e_.modules().definition(qualified)) {
      value = e_.modules().builtin(qualified);
    } else if (!libraries::is_familiar(library.name) && !value.as<Builtin>()) {
      value = make_object<Unusable>(e_.diagnostic(
          format("'{}' may define it too; import the names that are needed", library.name)));
    }
  }
}

void Script::import_everything(const std::string& name) {
  Module* source = import(name);
  if (source == nullptr) return take_names(Builtin{name});
  const auto& variables = source->scope.variables;
  std::optional<std::vector<Value>> listed;
  if (const auto all = variables.find("__all__"); all != variables.end())
    listed = e_.unpack(e_.usable(all->second, "__all__"));
  const std::vector<Value> inherited = listed ? std::vector<Value>() : source->star_imports;
  for (auto library = inherited.rbegin(); library != inherited.rend(); ++library)
    take_names(*library->as<Builtin>());
  for (const auto& [variable, value] : variables) {
    const auto names_it = [own = Value(variable)](const Value& item) {
      return identical(item, own);
    };
    if (listed ? std::ranges::any_of(*listed, names_it) : !variable.starts_with('_'))
      e_.scope().variables[variable] = value;
  }
  for (const Value& item : listed.value_or(std::vector<Value>()))
    if (const auto* wanted = item.as<std::string>(); wanted && !variables.contains(*wanted))
      if (const std::optional<Value> value = e_.modules().member(*source, *wanted))
        e_.scope().variables[*wanted] = *value;
}

// Assignments that reach beyond the current scope. They are made while compiling.

void Script::require_unconditional(const std::string& name) const {
  if (!e_.flow().runs_once_since(e_.flow().prologue(), current_->born))
    e_.refuse_unless_unrolled(format(
        "'{}' cannot be assigned from afar in a long loop or depending on data; return the value",
        name));
}

void Script::assign(Module& module, const std::string& name, const Value& value) {
  require_unconditional(name);
  if (value.as<Unbound>())
    e_.refuse("a global can be deleted only at the top level; move this there");
  current_->assigned[{&module, name}] = module.scope.variables[name] = e_.settled(value);
}

void Script::declare_globals(const Node& statement) {
  Scope& scope = e_.scope();
  for (const Node& name : statement.children) {
    for (const Scope* outer = scope.parent; outer; outer = outer->parent)
      if (outer->locals.contains(name.text))
        e_.refuse(
            "a global cannot share the name '{}' with an enclosing function's variable; rename one",
            name.text);
    if (scope.locals.erase(name.text) > 0) scope.nonlocals.insert(name.text);
  }
}

bool Script::rebind_global(const std::string& name, const Value& value) {
  Scope* scope = &e_.scope();
  while (scope->parent) scope = scope->parent;
  if (scope->module) assign(*scope->module, name, value);
  return scope->module != nullptr;
}

bool Script::rebind_member(const Value& object, const std::string& name, const Value& value) {
  if (const auto* module = object.as<ModuleObject>()) {
    assign(*module->module, name, value);
    return true;
  }
  const auto type = object.as<Class>()
                        ? std::static_pointer_cast<Class>(*object.as<std::shared_ptr<Object>>())
                        : nullptr;
  if (type == nullptr || name.starts_with("__")) return false;
  require_unconditional(name);
  const Class::Role role = value.as<Function>() ? Class::Role::method : Class::Role::value;
  type->members.insert_or_assign(name, Class::Member{role, e_.settled(value)});
  return true;
}

}  // namespace triode::python

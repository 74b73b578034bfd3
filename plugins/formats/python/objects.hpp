// The kinds of Value that only Python has.

#pragma once

#include <map>

#include <triode/trace/tracer.hpp>

#include "scopes.hpp"

namespace triode::python {

struct Module;

/// The variables of one call of a function, or of a module.
struct Scope {
  std::map<std::string, Value> variables{};
  /// The names that belong here even while they are unbound.
  NameSet locals{};
  Scope* parent = nullptr;
  /// Where to look after the parents: a module's text, or the host's function.
  Module* module = nullptr;
  int host_function = -1;
  /// It is a plugin's Python, so errors are blamed on the user's call.
  bool library = false;
};

/// A parsed file. Its statements run only when, and as far as, one of its names is needed.
struct Module {
  std::shared_ptr<const SourceFile> source;
  std::shared_ptr<const Node> syntax;
  Scope scope{};
  /// Of a library: the statement that binds each name.
  std::shared_ptr<const std::map<std::string, const Node*>> definitions{};
  std::set<const Node*> started{};
  /// The names for which everything has been run.
  NameSet resolved{};
  bool running = false;
  std::vector<Value> star_imports{};
};

template <class T, class... Args>
Value make_object(Args&&... args) {
  return std::shared_ptr<Object>(std::make_shared<T>(std::forward<Args>(args)...));
}

struct Function : Object {
  Function(const Node& node, Scope& outer) : syntax(&node), scope(&outer) {}
  std::string name() const { return syntax->kind == Kind::lambda ? "<lambda>" : syntax->text; }
  std::string describe() const override { return format("the function '{}'", name()); }

  const Node* syntax;
  Scope* scope;
  std::map<std::string, Value> defaults;
  /// The host's number for it, if the host holds the defaults.
  int handle = -1;
  /// A method's self.
  std::vector<Value> bound;
};

struct ModuleObject : Object {
  explicit ModuleObject(Module& held) : module(&held) {}
  std::string describe() const override { return format("the module '{}'", module->source->name); }

  Module* module;
};

/// An instance, class or module of the host's, whose attributes can be read.
struct HostObject : Object {
  HostObject(int number, std::string variable, std::string type)
      : handle(number), name(std::move(variable)), type_name(std::move(type)) {}
  std::string describe() const override { return format("an object of type '{}'", type_name); }

  int handle;
  std::string name;
  std::string type_name;
};

/// With strings for keys, in the order of insertion.
struct Dict : Object {
  std::string describe() const override { return "a dict"; }

  /// Changes along with `values`, which says whether it may.
  mutable std::vector<std::string> keys;
  Value values = Value::sequence(Sequence::Kind::list, {});
};

/// Anything that a for loop can run over.
struct Iterable : Object {
  Iterable(Sym count, std::function<Value(const Sym&)> item, bool constants_only)
      : length(std::move(count)), at(std::move(item)), unrolled(constants_only) {}
  std::string describe() const override { return "a range or an iterator"; }

  /// May be negative for an empty one.
  Sym length;
  std::function<Value(const Sym&)> at;
  /// Its items are unrelated values, so `at` takes only constants.
  bool unrolled;
  /// Where a loop over it starts counting, so that range(1, n) has the index 1:n.
  Sym first = 0;
};

/// Stands where there is no usable value. It is an error only if it is read.
struct Unusable : Object {
  explicit Unusable(Diagnostic why) : reason(std::move(why)) {}
  std::string describe() const override { return "an unusable value"; }

  Diagnostic reason;
};

/// A variable that only some paths have bound.
struct MaybeBound : Object {
  MaybeBound(Expr flag, Value held) : bound(std::move(flag)), value(std::move(held)) {}
  std::string describe() const override { return to_string(value); }

  Expr bound;
  Value value;
};

/// What a variable holds before it is bound.
struct Unbound : Object {
  std::string describe() const override { return "nothing"; }
};

}  // namespace triode::python

// The kinds of Value that only Python has.

#pragma once

#include <algorithm>
#include <map>

#include <triode/trace/tracer.hpp>

#include "scopes.hpp"

namespace triode::python {

struct Module;

/// The moment at which something was made.
class Birth {
 public:
  bool follows(const Birth& other) const { return other.stamp_ < stamp_; }
  /// Whether all the symbols were defined by then.
  bool follows(const Sym& value) const {
    return value.symbols().empty() || value.symbols().back() < stamp_;
  }

 private:
  Symbol stamp_{""};
};

/// Who relies on a list staying as it is.
class Readers {
 public:
  /// The list must keep its length for as long as the result lives.
  std::shared_ptr<const void> add() const { return token_; }
  bool any() const { return token_.use_count() > 1; }
  /// It has more than one use while there are any.
  std::weak_ptr<const void> watch() const { return token_; }
  /// From now on it must not change at all, because something holds a copy of its items.
  void freeze() { frozen_ = true; }
  bool frozen() const { return frozen_; }

 private:
  std::shared_ptr<const void> token_ = std::make_shared<char>();
  bool frozen_ = false;
};

/// The variables of one call of a function, or of a module.
struct Scope {
  std::map<std::string, Value> variables{};
  /// The names that belong here even while they are unbound.
  NameSet locals{};
  NameSet nonlocals{};
  /// Those of the nonlocals that are the host's globals.
  NameSet globals{};
  Scope* parent = nullptr;
  /// Where to look after the parents: a module's text, or the host's function.
  Module* module = nullptr;
  int host_function = -1;
  /// It is a plugin's Python, so errors are blamed on the user's call.
  bool library = false;
  /// The variables that tasklets write. They hold a number as an array without axes.
  NameSet boxed{};
  /// The first argument, for super().
  Value first{};
  /// A Dict of the variables that inner functions declare nonlocal, if there are any.
  Value shared{};
  Birth born{};
};

/// A parsed file. Only those of its statements run that the compiled function depends on.
struct Module {
  std::shared_ptr<const SourceFile> source;
  std::shared_ptr<const Node> syntax;
  Scope scope{};
  /// Of a library: the statement that binds each name.
  std::shared_ptr<const std::map<std::string, const Node*>> definitions{};
  std::set<const Node*> started{};
  /// Its top level has begun.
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
  /// If it is a dialect's program, the types of those of its parameters that have one.
  std::optional<std::map<std::string, Value>> types;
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

/// What super() gives: the object, and the host's classes in which its members are still sought.
struct Super : Object {
  Super(Value object, std::vector<int> later)
      : self(std::move(object)), classes(std::move(later)) {}
  std::string describe() const override { return "the result of super()"; }

  Value self;
  std::vector<int> classes;
};

/// With strings for keys, in the order of insertion.
struct Dict : Object {
  std::string describe() const override { return "a dict"; }
  /// Null if there is no such key.
  const Value* find(const std::string& key) const {
    const auto found = std::ranges::find(keys, key);
    return found == keys.end() ? nullptr : &values.items()->at(found - keys.begin());
  }

  /// Changes along with `values`, which says whether it may.
  mutable std::vector<std::string> keys;
  Value values = Value::sequence(Sequence::Kind::list, {});
};

/// The variable, if it is one of the scope's that an inner function declares nonlocal.
inline const Value* shared_in(const Scope& scope, const std::string& name) {
  return scope.shared.is_none() ? nullptr : scope.shared.as<Dict>()->find(name);
}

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
  bool is_range = false;
  /// Where a loop over it starts counting, so that range(1, n) has the index 1:n.
  Sym first = 0;
  /// For the loop over it.
  std::string schedule{};
  /// What a `for` statement over it does once it has had every item.
  std::function<void()> finish{};
  /// Of an iterator, which is empty once it has run: where it may still do so, or null.
  std::shared_ptr<Builder::Block> unspent{};
  Birth born{};
};

inline Value iterable(Iterable items) { return make_object<Iterable>(std::move(items)); }

/// A string that is one of several, depending on data.
struct Choice : Object {
  Choice(Expr which, std::vector<std::string> all)
      : position(std::move(which)), options(std::move(all)) {}
  std::string describe() const override { return "a string that depends on data"; }
  Expr is(std::size_t option) const {
    return {Prim::eq, {position, Expr(Sym(static_cast<std::int64_t>(option)))}};
  }

  Expr position;
  std::vector<std::string> options;
};

/// A class whose instances compiled code can make.
struct Class : Object {
  enum class Kind : std::uint8_t { plain, dataclass, named_tuple };
  enum class Role : std::uint8_t { value, method, class_method, property };

  struct Field {
    std::string name;
    std::optional<Value> initial{};
    /// `initial` is to be called.
    bool factory = false;
    bool keyword_only = false;
  };

  struct Member {
    Role role;
    Value value;
  };

  std::string describe() const override { return format("the class '{}'", name); }

  std::string name;
  Kind kind = Kind::plain;
  bool frozen = false;
  /// Why compiled code cannot make one; empty if it can.
  std::string obstacle;
  std::vector<Field> fields;
  std::map<std::string, Member> members;
  /// The host's number for it, if the host holds the members.
  int handle = -1;
  /// The file whose top level defines it, if there is one.
  const Module* home = nullptr;
  /// The element type whose rules it has, if any. An instance then stands for a NumPy array or
  /// scalar, so what the class does not define is refused, and never left to Python's defaults.
  std::string element_type;
  /// Likewise for the prelude's containers: the type of Python's that an instance stands for.
  std::string container;
  /// It is such a class of a plugin's; see host/value_types.hpp.
  bool is_value_type = false;
  /// Only a library's class has one. Its members are copied into `members`.
  std::shared_ptr<const Class> base;
};

/// An object made by compiled code. A named tuple is not one, but a Sequence with a class.
struct Instance : Object {
  Instance(std::shared_ptr<const Class> of, Value dict)
      : type(std::move(of)), fields(std::move(dict)) {}
  std::string describe() const override {
    if (!type->element_type.empty()) return "a value of " + type->element_type;
    if (!type->container.empty()) return "a " + type->container;
    return format("an object of type '{}'", type->name);
  }

  std::shared_ptr<const Class> type;
  /// A Dict.
  Value fields;
};

inline bool has_element_type(const Value& value) {
  return value.as<Instance>() && !value.as<Instance>()->type->element_type.empty();
}

inline bool is_container(const Value& value) {
  return value.as<Instance>() && !value.as<Instance>()->type->container.empty();
}

inline bool has_value_type(const Value& value) {
  return value.as<Instance>() && value.as<Instance>()->type->is_value_type;
}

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

/// None on some paths, and `value` on the others.
struct MaybeNone : Object {
  MaybeNone(Sym flag, Value held) : present(std::move(flag)), value(std::move(held)) {}
  std::string describe() const override { return to_string(value) + " or None"; }

  Sym present;
  Value value;
};

/// What a variable holds before it is bound.
struct Unbound : Object {
  std::string describe() const override { return "nothing"; }
};

/// The items of a tuple, a list or a slice, or the values of a dict or an Instance; else null.
const std::vector<Value>* parts_of(const Value& value);

/// A dict itself, or an Instance's fields; else null.
const Dict* dict_of(const Value& value);

bool is_list(const Value& value);

/// Whether nothing could tell the two apart.
bool identical(const Value& a, const Value& b);

}  // namespace triode::python

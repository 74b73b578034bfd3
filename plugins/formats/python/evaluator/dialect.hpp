// A dialect: Python with further types, statements and rules in the functions that ask for them.
//
// These are all the points at which the evaluator consults it. Outside its programs, and for what
// it does not know, a dialect returns nothing, or the value that it was given.

#pragma once

#include <triode/plugin/format.hpp>
#include <triode/plugin/functions.hpp>

#include "objects.hpp"

namespace triode::python {

class Dialect {
 public:
  /// What the dialect keeps during a call of one of its programs.
  struct Call;
  /// Matches arguments to parameters, as Python does.
  using Bind = std::function<std::vector<Value>(CallArguments)>;

  virtual ~Dialect() = default;

  /// Null outside programs, and while a module's statements or an annotation are evaluated.
  Call* current = nullptr;
  bool is_active() const { return current != nullptr; }

  // Names and values.

  virtual bool provides(const std::string& module) const = 0;
  virtual std::optional<Functions::Definition> definition(const std::string& qualified) = 0;
  /// These two are asked before all scopes, and after the built-ins.
  virtual std::optional<Value> reserved(const std::string& name) const = 0;
  virtual std::optional<Value> undeclared(const std::string& name) const = 0;
  virtual std::optional<Value> received(const HostValue& value, const std::string& name) = 0;
  /// A value as it is read.
  virtual Value resolved(const Value& value) = 0;
  virtual std::optional<Value> attribute(const Value& object, const std::string& name) const = 0;
  virtual std::optional<Value> subscript(const Value& object, const Value& key) = 0;

  // Functions.

  /// A function has just been defined, or received from the host.
  virtual void prepare(Function& function) = 0;
  /// `name` is the qualified name of the decorator.
  virtual std::optional<Value> decorated(const Value& function, const Node& decorator,
                                         const std::string& name) = 0;
  /// The values of the parameters in a call, and then the scope that will hold them.
  virtual std::vector<Value> parameters(const Function& function, CallArguments given,
                                        const Bind& bind) = 0;
  virtual void enter(const Function& function, Scope& scope) = 0;
  /// What to call the size parameter for an axis of one of the entry's arguments.
  virtual std::string size_name(const std::string& argument, int axis) const = 0;
  /// What the entry returns.
  virtual Value result(const Value& value) = 0;

  // Statements.

  /// Returns whether the statement is the dialect's own, and has been run.
  virtual bool execute(const Node& statement) = 0;
  /// What `x: annotation = value` and `name = value` bind, and `object[key] = value` stores.
  virtual Value converted(const Node& annotation, const Value& value) = 0;
  virtual Value assigned(const std::string& name, const Value& value) = 0;
  virtual Value stored(const Value& object, const Value& key, const Value& value) = 0;
};

}  // namespace triode::python

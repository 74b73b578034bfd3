// Named tuples, dataclasses and plain classes. An instance is its fields and nothing more.

#pragma once

#include "../evaluator/evaluator.hpp"

namespace triode::python {

class Classes {
 public:
  explicit Classes(Evaluator& evaluator) : e_(evaluator) {}

  Value define_class(const Node& statement);
  Value construct(const std::shared_ptr<const Class>& type, CallArguments given);
  /// Makes a tuple an instance of a named tuple's class.
  void name_tuple(const Value& tuple, std::shared_ptr<const Class> type) {
    named_tuples_[tuple.as<Sequence>()->items] = std::move(type);
  }

  /// Without a host, a result names its class by file and name. Such a result may become an
  /// argument.
  std::string address_of(const Class& type) const;

  /// Of an Instance or a named tuple; otherwise null.
  std::shared_ptr<const Class> class_of(const Value& value) const;
  bool is_instance_of(const Value& value, const Value& type);
  /// Whether the user has written such a method for the object's class.
  bool has_method(const Value& object, const std::string& name);
  std::optional<Class::Member> class_member(const Class& type, const std::string& name);
  /// What takes the place of a function of NumPy's or of `copy`, if an argument has an element
  /// type.
  std::optional<Value> element_rule(const std::string& function, const CallArguments& given);
  std::optional<Value> own_attribute(const Value& object, const std::string& name);
  void set_attribute(const Value& object, const std::string& name, const Value& value);

  /// Whether two values that have parts differ in nothing else.
  bool alike(const Value& a, const Value& b) const;
  /// A value like the model, with other parts.
  Value rebuild(const Value& model, std::vector<Value> parts);

 private:
  void define_field(Class& type, const Node& statement);
  void define_method(Class& type, const Node& statement);
  std::vector<Value> field_values(const Class& type, CallArguments given);

  Evaluator& e_;
  std::map<std::shared_ptr<std::vector<Value>>, std::shared_ptr<const Class>> named_tuples_;
};

/// "collections.namedtuple" and the methods of what it makes.
std::optional<Functions::Definition> named_tuple_definition(const std::string& qualified);

}  // namespace triode::python

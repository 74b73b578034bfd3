#include <triode/trace/value.hpp>

namespace triode {

Builtin::Builtin(std::string qualified) : name(std::move(qualified)) {}

Builtin::Builtin(std::string qualified, std::vector<Value> first)
    : name(std::move(qualified)), bound(std::move(first)) {}

Value Value::sequence(Sequence::Kind kind, std::vector<Value> items) {
  return Sequence{kind, std::make_shared<std::vector<Value>>(std::move(items))};
}

Value Value::tuple(std::vector<Value> items) {
  return sequence(Sequence::Kind::tuple, std::move(items));
}

Value Value::tuple(const std::vector<Sym>& integers) {
  std::vector<Value> items;
  for (const Sym& value : integers) items.push_back(integer(value));
  return tuple(std::move(items));
}

const std::vector<Value>* Value::items() const {
  const auto* sequence = as<Sequence>();
  return sequence && sequence->kind != Sequence::Kind::slice ? sequence->items.get() : nullptr;
}

std::string to_string(const Value& value) {
  const auto number = [](const Number& n) -> std::string {
    if (!n.python) return "a NumPy " + numpy_name(n.dtype());
    if (is_inexact(n.dtype())) return is_float(n.dtype()) ? "a float" : "a complex";
    return n.dtype() == DType::b8 ? "a bool" : "an int";
  };
  const auto sequence = [](const Sequence& s) -> std::string {
    if (s.kind == Sequence::Kind::slice) return "a slice";
    return format("a {} of {}", s.kind == Sequence::Kind::list ? "list" : "tuple", s.items->size());
  };
  return std::visit(Overloaded{
                        [](None) -> std::string { return "None"; },
                        [](Ellipsis) -> std::string { return "an ellipsis"; },
                        number,
                        [](const Array& a) {
                          return format("a {}-d array of {}", a.rank(), numpy_name(a.dtype()));
                        },
                        [](const std::string& text) { return "the string " + quote(text); },
                        [](DType dtype) { return "the type " + numpy_name(dtype); },
                        sequence,
                        [](const Builtin& builtin) { return format("'{}'", builtin.name); },
                        [](const std::shared_ptr<Object>& object) { return object->describe(); },
                    },
                    value.what());
}

}  // namespace triode

// Operators: which function each stands for, and what they do to tuples, lists and strings.

#include "evaluator.hpp"

namespace triode::python {
namespace {

const std::map<std::string, std::string> ufuncs{
    {"+", "add"},           {"-", "subtract"},   {"*", "multiply"},       {"/", "divide"},
    {"//", "floor_divide"}, {"%", "remainder"},  {"**", "power"},         {"@", "matmul"},
    {"&", "bitwise_and"},   {"|", "bitwise_or"}, {"^", "bitwise_xor"},    {"<<", "left_shift"},
    {">>", "right_shift"},  {"==", "equal"},     {"!=", "not_equal"},     {"<", "less"},
    {"<=", "less_equal"},   {">", "greater"},    {">=", "greater_equal"},
};

const Number* python_number(const Value& value) {
  const auto* number = value.as<Number>();
  return number && number->python ? number : nullptr;
}

bool is_numpy(const Value& value) {
  return value.as<Array>() || (value.as<Number>() && !python_number(value));
}

Value negated(Evaluator& evaluator, const Value& value, bool negate) {
  return negate ? Number{~evaluator.truth(value), true} : value;
}

/// For values of which neither is NumPy's.
Expr same_value(Evaluator& evaluator, const Value& a, const Value& b) {
  if (a.as<DType>() || b.as<DType>()) {
    const auto type = [&](const Value& v) {
      return *evaluator.call("numpy.dtype", {v}).as<DType>();
    };
    return Expr::condition(!a.is_none() && !b.is_none() && type(a) == type(b));
  }
  if (!a.items() || !b.items()) return Expr::condition(identical(a, b));
  if (a.as<Sequence>()->kind != b.as<Sequence>()->kind || a.items()->size() != b.items()->size())
    return Expr::condition(0);
  Expr all = Expr::condition(1);
  for (std::size_t k = 0; k < a.items()->size(); ++k)
    all = all & evaluator.truth(evaluator.compare("==", a.items()->at(k), b.items()->at(k)));
  return all;
}

}  // namespace

/// An in-place sign, such as "+=", needs an array on its left.
Value Evaluator::binary(const std::string& sign, const Value& a, const Value& b) {
  if (!ufuncs.contains(sign)) {
    const Value ufunc = Builtin{"numpy." + ufuncs.at(sign.substr(0, sign.size() - 1))};
    return call(ufunc, {{a, b}, {{"out", a}}});
  }
  if (python_number(a) && python_number(b))
    return python_arithmetic(*this, sign, *python_number(a), *python_number(b));

  const auto like = [&](const Value& model, std::vector<Value> items) {
    const bool list = model.as<Sequence>()->kind == Sequence::Kind::list;
    return list ? new_list(std::move(items)) : Value::tuple(std::move(items));
  };
  if (sign == "*" && a.as<Number>() && b.items()) return binary(sign, b, a);
  if (sign == "*" && a.items() && b.as<Number>()) {
    std::vector<Value> items;
    for (std::size_t n = unpack(call("builtins.range", {b})).size(); n > 0; --n)
      items.insert(items.end(), a.items()->begin(), a.items()->end());
    return like(a, std::move(items));
  }
  if (is_numpy(a) || is_numpy(b)) return call("numpy." + ufuncs.at(sign), {a, b});
  if (sign == "+" && a.as<std::string>() && b.as<std::string>())
    return *a.as<std::string>() + *b.as<std::string>();
  if (sign == "+" && a.items() && b.items() && a.as<Sequence>()->kind == b.as<Sequence>()->kind) {
    std::vector<Value> items = *a.items();
    items.insert(items.end(), b.items()->begin(), b.items()->end());
    return like(a, std::move(items));
  }
  refuse("'{}' cannot be compiled for {} and {}", sign, a, b);
}

Value Evaluator::compare(const std::string& sign, const Value& a, const Value& b) {
  if (sign == "is" || sign == "is not") {
    const auto is_bool = [](const Value& v) {
      return python_number(v) && v.as<Number>()->dtype() == DType::b8;
    };
    if (is_bool(a) && is_bool(b)) return negated(*this, binary("==", a, b), sign != "is");
    if (a.as<Array>() && b.as<Array>() && !identical(a, b))
      refuse("whether two arrays are the same object cannot be compiled; pass a flag instead");
    return Value::boolean(identical(a, b) == (sign == "is"));
  }
  if (sign == "in" || sign == "not in") {
    if (a.as<std::string>() && b.as<std::string>())
      return Value::boolean(
          (b.as<std::string>()->find(*a.as<std::string>()) != std::string::npos) == (sign == "in"));
    Expr found = Expr::condition(0);
    if (b.as<Array>()) found = truth(call("numpy.any", {binary("==", b, a)}));
    for (const Value& item : b.as<Array>() ? std::vector<Value>() : unpack(b))
      found = found | truth(compare("==", a, item));
    return negated(*this, Number{found, true}, sign != "in");
  }
  const auto numeric = [](const Value& v) { return v.as<Number>() || v.as<Array>(); };
  const bool arithmetic =
      (numeric(a) && numeric(b)) || (is_numpy(a) && b.items()) || (a.items() && is_numpy(b));
  if (arithmetic || (sign != "==" && sign != "!=")) return binary(sign, a, b);
  return negated(*this, Number{same_value(*this, a, b), true}, sign == "!=");
}

}  // namespace triode::python

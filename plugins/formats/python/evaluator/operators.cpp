// Operators: which function each stands for, and what they do to tuples, lists and strings.

#include "../builtins/text.hpp"
#include "../flow/flow.hpp"
#include "../flow/generators.hpp"
#include "../host/changes.hpp"
#include "../numbers/arithmetic.hpp"
#include "../numbers/integer.hpp"
#include "../numbers/mixed.hpp"
#include "../numbers/numbers.hpp"
#include "../objects/classes.hpp"
#include "../objects/lists.hpp"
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

/// The names of the special methods, without their underscores.
const std::map<std::string, std::string> methods{
    {"+", "add"}, {"-", "sub"},     {"*", "mul"},     {"/", "truediv"}, {"//", "floordiv"},
    {"%", "mod"}, {"**", "pow"},    {"@", "matmul"},  {"&", "and"},     {"|", "or"},
    {"^", "xor"}, {"<<", "lshift"}, {">>", "rshift"}, {"==", "eq"},     {"!=", "ne"},
    {"<", "lt"},  {"<=", "le"},     {">", "gt"},      {">=", "ge"},
};

/// What an operator does for the user's own classes.
std::optional<Value> by_method(Evaluator& evaluator, const std::string& sign, const Value& a,
                               const Value& b) {
  if (!a.as<std::shared_ptr<Object>>() && !b.as<std::shared_ptr<Object>>()) return std::nullopt;
  const auto invoke = [&](const Value& self, const std::string& stem, const Value& other) {
    const std::string name = "__" + stem + "__";
    return evaluator.classes().has_method(self, name)
               ? std::optional(evaluator.call(evaluator.attribute(self, name), {{other}}))
               : std::nullopt;
  };
  if (!methods.contains(sign))
    return invoke(a, "i" + methods.at(sign.substr(0, sign.size() - 1)), b);
  const std::string& stem = methods.at(sign);
  if (auto result = invoke(a, stem, b)) return result;
  // An array would apply the operator to each of its elements instead.
  if (a.as<Array>() && !has_element_type(b) && !has_value_type(b)) return std::nullopt;
  static const std::map<std::string, std::string> mirrored{
      {"eq", "eq"}, {"ne", "ne"}, {"lt", "gt"}, {"le", "ge"}, {"gt", "lt"}, {"ge", "le"}};
  return invoke(b, mirrored.contains(stem) ? mirrored.at(stem) : "r" + stem, a);
}

const Number* python_number(const Value& value) {
  const auto* number = value.as<Number>();
  return number && number->python ? number : nullptr;
}

/// Of an enumeration.
bool is_member(const Value& value) {
  return value.as<HostObject>() && value.as<HostObject>()->type_name == "enum.Enum";
}

bool accepts_complex(const std::string& sign) {
  return sign == "+" || sign == "-" || sign == "*" || sign == "/" || sign == "**" || sign == "==" ||
         sign == "!=";
}

bool is_numpy(const Value& value) {
  return value.as<Array>() || (value.as<Number>() && !python_number(value));
}

bool is_numeric(const Value& value) { return is_number(value) || value.as<Array>(); }

Value negated(Evaluator& evaluator, const Value& value, bool negate) {
  return negate ? Number{~evaluator.truth(value), true} : value;
}

/// For values of which neither is NumPy's.
Expr same_value(Evaluator& evaluator, const Value& a, const Value& b) {
  if (a.as<DType>() || b.as<DType>()) {
    const auto type = [&](const Value& v) {
      return *evaluator.call("numpy.dtype", {v}).as<DType>();
    };
    return Expr::condition(Sym::truth(!a.is_none() && !b.is_none() && type(a) == type(b)));
  }
  if (const auto* left = a.as<Choice>(), *right = b.as<Choice>(); left && right) {
    if (left->options == right->options) return {Prim::eq, {left->position, right->position}};
    Expr position(Sym(-1));
    for (std::size_t k = 0; k < left->options.size(); ++k)
      position = select(
          left->is(k),
          Expr(Sym(std::ranges::find(right->options, left->options[k]) - right->options.begin())),
          position);
    return {Prim::eq, {position, right->position}};
  }
  if (const auto* choice = a.as<Choice>()) {
    Expr any = Expr::condition(0);
    for (std::size_t k = 0; k < choice->options.size(); ++k)
      any = any | (choice->is(k) & same_value(evaluator, choice->options[k], b));
    return any;
  }
  if (b.as<Choice>()) return same_value(evaluator, b, a);
  for (const Value* side : {&a, &b})
    if (side->as<std::shared_ptr<Object>>() && !is_number(*side) && !a.is_none() && !b.is_none() &&
        !identical(a, b))
      evaluator.refuse("{} cannot be compared in compiled code; compare numbers or strings", *side);
  if (!a.as<Sequence>() || !b.as<Sequence>()) return Expr::condition(Sym::truth(identical(a, b)));
  const std::vector<Value>& left = *parts_of(a);
  const std::vector<Value>& right = *parts_of(b);
  if (a.as<Sequence>()->kind != b.as<Sequence>()->kind || left.size() != right.size())
    return Expr::condition(0);
  Expr all = Expr::condition(1);
  for (std::size_t k = 0; k < left.size(); ++k)
    all = all & evaluator.truth(evaluator.compare("==", left[k], right[k]));
  return all;
}

/// The value of `a is b`.
Expr same_object(Evaluator& evaluator, const Value& a, const Value& b) {
  const auto is_bool = [](const Value& v) {
    return python_number(v) && v.as<Number>()->dtype() == DType::b8;
  };
  if (is_bool(a) && is_bool(b)) return evaluator.truth(evaluator.binary("==", a, b));
  if (identical(a, b)) return Expr::condition(1);
  if (a.as<std::string>() && b.as<std::string>()) return Expr::condition(0);
  // Two values may stand for one object, as after a join or when the host passes it twice.
  if (a.what().index() == b.what().index() && !a.as<Builtin>() && !a.as<DType>() && !is_bool(a) &&
      !is_bool(b))
    evaluator.refuse(
        "whether {} is the same object as {} cannot be compiled; use '==' or pass a flag", a, b);
  return Expr::condition(0);
}

Expr contains(Evaluator& evaluator, const Value& whole, const Value& part) {
  if (const auto* text = whole.as<std::string>()) {
    if (!part.as<std::string>()) evaluator.wrong_type(part, "cannot be looked for in a string");
    return Expr::condition(Sym::truth(text->find(*part.as<std::string>()) != std::string::npos));
  }
  if (evaluator.classes().has_method(whole, "__contains__"))
    return evaluator.truth(evaluator.call(evaluator.attribute(whole, "__contains__"), {{part}}));
  if (whole.as<Array>())
    return evaluator.truth(evaluator.call("numpy.any", {evaluator.binary("==", whole, part)}));
  if (is_generator(whole))
    return evaluator.truth(evaluator.call("prelude.contains", {whole, part}));
  const Iterable items = evaluator.iterate(whole);
  if (!evaluator.few(items))
    return evaluator.truth(evaluator.call(
        "prelude.contains", {as_varying(whole) ? whole : make_object<Iterable>(items), part}));
  Expr found = Expr::condition(0);
  for (const Value& item : evaluator.unpack(make_object<Iterable>(items)))
    found = found | evaluator.truth(evaluator.compare("==", part, item));
  return found;
}

bool is_sequence(const Value& value) { return value.items() || as_varying(value); }

Value repeat(Evaluator& evaluator, const Value& sequence, const Value& times) {
  const Sym count = evaluator.index(times);
  const std::vector<Value> once = evaluator.unpack(sequence);
  if (is_list(sequence) && once.size() == 1 && is_number(once[0]))
    return evaluator.lists().list_of({count, [&](const Sym&) { return once[0]; }, false});
  std::vector<Value> items;
  for (std::size_t n = evaluator.unpack(evaluator.call("builtins.range", {times})).size(); n > 0;
       --n)
    items.insert(items.end(), once.begin(), once.end());
  return is_list(sequence) ? evaluator.lists().new_list(std::move(items))
                           : Value::tuple(std::move(items));
}

Value concatenate(Evaluator& evaluator, const Value& a, const Value& b) {
  if (is_list(a)) {
    Value list = evaluator.lists().new_list({});
    for (const Value* part : {&a, &b}) evaluator.lists().extend(list, evaluator.iterate(*part));
    return list;
  }
  std::vector<Value> items = *a.items();
  items.insert(items.end(), b.items()->begin(), b.items()->end());
  return Value::tuple(std::move(items));
}

}  // namespace

/// An in-place sign, such as "+=", needs an array or an object on its left.
Value Evaluator::binary(const std::string& sign, const Value& a, const Value& b) {
  changes().require_items(a);
  changes().require_items(b);
  if (sign == "%" && is_text(a) && !a.as<Choice>())
    return interpolated(*this, *spelt_out(*this, a).as<std::string>(), b);
  if (a.as<MaybeNone>() || b.as<MaybeNone>()) return binary(sign, present(a), present(b));
  if (const std::optional<Value> result = by_method(*this, sign, a, b)) return *result;
  const bool in_place = !ufuncs.contains(sign);
  // Beside an array a Mixed number goes to the ufunc, which seldom needs to take it apart.
  const auto goes_to_ufunc = [](const Value& x, const Value& y) {
    return x.as<Array>() && is_number(y);
  };
  if ((a.as<Mixed>() || b.as<Mixed>()) && !goes_to_ufunc(a, b) && !goes_to_ufunc(b, a) &&
      !(in_place && is_number(a)) && !(sign == "*" && (is_sequence(a) || is_sequence(b))))
    return mixed_operator(*this, sign, {a, b},
                          [&](const std::vector<Value>& x) { return binary(sign, x[0], x[1]); });
  if (in_place) {
    if (!a.as<Array>()) return binary(sign.substr(0, sign.size() - 1), a, b);
    const Value ufunc = Builtin{"numpy." + ufuncs.at(sign.substr(0, sign.size() - 1))};
    return call(ufunc, {{a, b}, {{"out", a}}});
  }
  // A float64 is a Python float too, so Python's complex takes it for one.
  if (python_number(a) && is_complex(python_number(a)->dtype()) && b.as<Number>() &&
      b.as<Number>()->dtype() == DType::f64 && accepts_complex(sign))
    return python_arithmetic(*this, sign, a, Number{b.as<Number>()->expr, true});
  if (numbers().as_numba && sign == "**" && is_int(a) && is_int(b) && !assure(index(b) >= 0))
    refuse("Numba has its own rule for this power");
  if (is_python_number(a) && is_python_number(b)) return python_arithmetic(*this, sign, a, b);

  if (sign == "*" && is_number(a) && is_sequence(b)) return repeat(*this, b, a);
  if (sign == "*" && is_sequence(a) && is_number(b)) return repeat(*this, a, b);
  if (sign == "*" && a.as<Number>() && is_text(b)) return binary(sign, b, a);
  if (sign == "*" && is_text(a) && b.as<Number>())
    return concatenated(*this, unpack(repeat(*this, Value::tuple({a}), b)));
  // The operator squares by another ufunc than np.power, whose type differs for bools.
  if (sign == "**" && a.as<Array>() && a.as<Array>()->dtype() == DType::b8 && python_number(b) &&
      python_number(b)->dtype() == DType::i64)
    return flow().choose(
        truth(binary("==", b, Value::integer(2))), [&] { return call("numpy.square", {a}); },
        [&] {
          return call("numpy.power", {a, b});
        });
  if (is_numpy(a) || is_numpy(b))
    return allowing_wrap(*this, sign, a, b, call("numpy." + ufuncs.at(sign), {a, b}));
  if (sign == "+" && is_text(a) && is_text(b)) return concatenated(*this, {a, b});
  if (sign == "+" && is_sequence(a) && is_sequence(b) && is_list(a) == is_list(b))
    return concatenate(*this, a, b);
  // It may well be a placeholder that a later iteration replaces.
  if ((a.is_none() && (is_number(b) || b.is_none())) || (is_number(a) && b.is_none()))
    raise("TypeError", format("unsupported operand types for {}: {} and {}", sign, a, b));
  require_known(a);
  require_known(b);
  refuse("'{}' cannot be compiled for {} and {}; use numbers or arrays", sign, a, b);
}

Value Evaluator::unary(const std::string& sign, const Value& a) {
  const auto [method, ufunc] = sign == "-"   ? std::pair("__neg__", "numpy.negative")
                               : sign == "+" ? std::pair("__pos__", "numpy.positive")
                                             : std::pair("__invert__", "numpy.invert");
  if (a.as<Mixed>())
    return mixed_operator(*this, method, {a},
                          [&](const std::vector<Value>& x) { return unary(sign, x[0]); });
  if (classes().has_method(a, method)) return call(attribute(a, method), CallArguments{});
  return is_python_number(a) ? python_unary(*this, sign, a) : call(ufunc, {a});
}

Value Evaluator::compare(const std::string& sign, const Value& a, const Value& b) {
  if (a.as<OuterList>() && b.is_none() && sign.starts_with("is"))
    return Value::boolean(Sym::truth(sign != "is"));
  if (const auto* maybe = a.as<MaybeNone>(); maybe && b.is_none() && sign.starts_with("is"))
    return Value::boolean(sign == "is" ? !maybe->present : maybe->present);
  if (a.as<MaybeNone>() || b.as<MaybeNone>()) {
    const Sym open = (a.as<MaybeNone>() ? a : b).as<MaybeNone>()->present;
    return either_way(open, [&] { return compare(sign, narrowed(a), narrowed(b)); });
  }
  if (const Mixed* mixed = first_mixed({a, b}, false);
      mixed && !a.is_none() && !b.is_none() && !(sign.ends_with("in") && !b.as<Mixed>())) {
    if (is_comparison(sign) && is_numeric(a) && is_numeric(b)) return binary(sign, a, b);
    return by_cases(*this, *mixed, {a, b}, false,
                    [&](const std::vector<Value>& x) { return compare(sign, x[0], x[1]); });
  }
  if ((a.as<Text>() || b.as<Text>()) && !a.is_none() && !b.is_none())
    return compare(sign, spelt_out(*this, a), spelt_out(*this, b));
  if (sign == "==" || sign == "!=")
    if (const std::optional<Value> result = by_method(*this, sign, a, b)) return *result;
  if (sign == "!=")
    if (const auto equal = by_method(*this, "==", a, b)) return negated(*this, *equal, true);
  changes().require_items(a);
  changes().require_items(b);
  if (!scope().library && !a.as<DType>() && !b.as<DType>()) {
    require_known(a);
    require_known(b);
  }
  if (is_member(a) && is_member(b) && (sign.starts_with("is") || sign == "==" || sign == "!=")) {
    const bool same = identical(attribute(a, "__class__"), attribute(b, "__class__")) &&
                      identical(attribute(a, "_name_"), attribute(b, "_name_"));
    return Value::boolean(Sym::truth(same == (sign == "is" || sign == "==")));
  }
  if (a.items() && b.items() && is_list(a) == is_list(b) && (sign[0] == '<' || sign[0] == '>')) {
    const Value x = Value::tuple(*(sign[0] == '<' ? a : b).items());
    const Value y = Value::tuple(*(sign[0] == '<' ? b : a).items());
    return call("prelude.precedes", {x, y, Value::boolean(Sym::truth(sign.size() == 2))});
  }
  if (sign == "is" || sign == "is not")
    return negated(*this, Number{same_object(*this, a, b), true}, sign != "is");
  if (sign == "in" || sign == "not in")
    return negated(*this, Number{contains(*this, b, a), true}, sign != "in");
  if (as_varying(a) && is_list(b) && b.items() && b.items()->empty() &&
      (sign == "==" || sign == "!="))
    return negated(*this, Number{truth(a), true}, sign == "==");
  const auto arraylike = [](const Value& v) { return is_sequence(v) || v.as<Iterable>(); };
  const bool arithmetic = (is_numeric(a) && is_numeric(b)) || (is_numpy(a) && arraylike(b)) ||
                          (arraylike(a) && is_numpy(b));
  if (arithmetic || (sign != "==" && sign != "!=")) return binary(sign, a, b);
  if ((a.as<Array>() || b.as<Array>()) && !scope().library)
    refuse("{} cannot be compared with {}; use 'is None' or isinstance()", a, b);
  return negated(*this, Number{same_value(*this, a, b), true}, sign == "!=");
}

}  // namespace triode::python

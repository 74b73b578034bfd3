#include "operands.hpp"

#include "../evaluator/evaluator.hpp"
#include "integer.hpp"
#include "numbers.hpp"

namespace triode::python {
namespace {

/// A list of numbers that has more combinations of types is not traced for each.
constexpr std::size_t path_limit = 32;

using Change = std::function<Value(const Value&)>;

/// The ufuncs that convert all their operands to one type, and whose result has that type.
const NameSet arithmetic{"add",        "subtract",    "multiply",    "divide",     "floor_divide",
                         "remainder",  "power",       "maximum",     "minimum",    "fmax",
                         "fmin",       "clip",        "bitwise_and", "bitwise_or", "bitwise_xor",
                         "left_shift", "right_shift", "hypot",       "arctan2"};
const NameSet comparisons{"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"};
const NameSet elementary{"sqrt", "exp", "log", "log1p", "log2", "log10", "sin", "cos", "tanh"};
/// Those whose ints are all sizes and positions.
const NameSet by_position{"ndarray.__getitem__", "zeros", "ones", "empty", "reshape",
                          "ndarray.reshape"};

/// Applies `change` to what is not a sequence, at any depth.
Value with_leaves(const Value& value, const Change& change) {
  if (!value.as<Sequence>()) return change(value);
  const std::vector<Value>& old = *parts_of(value);
  std::vector<Value> items;
  for (const Value& item : old) items.push_back(with_leaves(item, change));
  if (std::ranges::equal(items, old, identical)) return value;
  return Value::sequence(value.as<Sequence>()->kind, std::move(items));
}

void add_leaves(const Value& value, std::vector<Value>& leaves) {
  if (!value.as<Sequence>()) return leaves.push_back(value);
  for (const Value& item : *parts_of(value)) add_leaves(item, leaves);
}

template <class Test>
bool all_types(const Value& number, Test test) {
  return std::ranges::all_of(cases_of(number), [&](const Mixed::Case& c) {
    return c.value.as<Number>() && test(type_of(c.value).dtype);
  });
}

/// Integers of several types as one, where only the value matters.
Value as_position(Evaluator& e, const Value& value) {
  if (!value.as<Mixed>() || !is_number(value) || !all_types(value, is_integer)) return value;
  if (has_view(e, value, DType::i64)) return common_view(value);
  return Number{converted(e, value, DType::i64), true};
}

Value as_subscript(Evaluator& e, const Value& key) {
  const auto one = [&](const Value& part) -> Value {
    // What has only just wrapped is as far out of bounds as it was.
    const auto* n = part.as<Integer>();
    if (n && !n->truncation && n->range.certain().magnitude() < 0x1.8p63L)
      return Number{n->low, true};
    return with_leaves(part, [&](const Value& leaf) { return as_position(e, leaf); });
  };
  if (!key.items() || is_list(key)) return one(key);
  std::vector<Value> parts;
  for (const Value& part : *key.items()) parts.push_back(one(part));
  return Value::tuple(std::move(parts));
}

/// An int as NumPy converts it beside operands of this type.
Value as_operand(Evaluator& e, const Value& value, DType beside) {
  const auto* n = value.as<Integer>();
  if (n == nullptr) return value;
  if (is_inexact(beside)) {
    if (n->truncation && !n->truncation->checked) return Number{n->source, true};
    const Value plain = plain_if_small(e, value);
    return plain.as<Number>() ? plain : Number{to_float(e, *n), true};
  }
  if (beside == DType::b8) return Number{e.truth(value), true};
  if (beside == DType::u64 && !n->truncation)
    return Number{machine_int(e, as_integer(e, value), DType::u64)};
  return Number{machine_int(e, as_integer(e, value)), true};
}

/// A number that is about to be converted to the type.
Value as_element(Evaluator& e, const Value& value, DType dtype) {
  if (!value.as<Mixed>() || !is_number(value)) return as_operand(e, value, dtype);
  const DType common = common_view(value).dtype();
  const bool never_raises =
      converts_exactly(e, value, dtype) || (is_inexact(dtype) && all_types(value, [&](DType t) {
                                              return is_complex(t) <= is_complex(dtype);
                                            }));
  // For a signed type, NumPy's scalars are checked as Python's are.
  const bool raises_alike = is_signed(dtype) && !is_complex(common) &&
                            all_types(value, is_signed) && converts_exactly(e, value, common);
  if (raises_alike) return Number{common_view(value).expr.cast(DType::i64), true};
  if (!never_raises) return value;
  return has_view(e, value, dtype) ? common_view(value) : Number{converted(e, value, dtype)};
}

/// The type that the NumPy operands have together, if there are any.
std::optional<DType> strong_type(const std::vector<Value>& operands) {
  std::optional<DType> type;
  for (const Value& operand : operands) {
    const auto* number = operand.as<Number>();
    if (!operand.as<Array>() && (!number || number->python)) continue;
    const DType own = number ? number->dtype() : operand.as<Array>()->dtype();
    type = promote(type.value_or(own), own);
  }
  return type;
}

void prepare_ufunc(Evaluator& e, const std::string& name, std::span<Value> operands) {
  const auto all = [&] { return std::vector<Value>(operands.begin(), operands.end()); };
  if (const std::optional<DType> beside = strong_type(all())) {
    for (Value& operand : operands) {
      const auto* n = operand.as<Integer>();
      if (n == nullptr) continue;
      const bool compares = comparisons.contains(name) && !is_inexact(*beside);
      if (compares && n->form == Integer::Form::literal) {
        operand = Number{n->estimate * Expr::number(4, DType::f64), true};
      } else if (compares && n->form == Integer::Form::word) {
        operand = Number{n->source};
      } else {
        operand = as_operand(e, operand,
                             name == "divide"                   ? DType::f64
                             : compares || *beside == DType::b8 ? DType::i64
                                                                : *beside);
      }
    }
  }
  if (first_mixed(all(), false) && ufunc_ignores_path(e, name, all()))
    for (Value& operand : operands)
      if (operand.as<Mixed>()) operand = common_view(operand);
}

/// Whether it is Python's or NumPy's matters only beside an operand of a narrower type.
bool differs_in_weight_alone(const Value& value, const std::vector<Value>& others) {
  const DType dtype = common_view(value).dtype();
  const auto is_no_narrower = [&](const Value& other) {
    const std::optional<DType> type =
        is_number(other) ? strong_type({common_view(other)}) : strong_type({other});
    return !type || adapt(dtype, *type) == promote(dtype, *type);
  };
  return all_types(value, [&](DType t) { return t == dtype; }) &&
         std::ranges::all_of(others, is_no_narrower);
}

/// A sequence of many Mixed numbers in their widest type, which one of them must then have.
Value in_widest_type(Evaluator& e, const Value& sequence) {
  std::vector<Value> leaves;
  add_leaves(sequence, leaves);
  if (!std::ranges::all_of(leaves, is_number) || !first_mixed(leaves, false)) return sequence;
  double paths = 1;
  DType widest = DType::b8;
  for (const Value& leaf : leaves) {
    paths *= static_cast<double>(cases_of(leaf).size());
    for (const Mixed::Case& c : cases_of(leaf)) widest = promote(widest, type_of(c.value).dtype);
  }
  Expr reached = Expr::condition(0);
  for (const Value& leaf : leaves)
    for (const Mixed::Case& c : cases_of(leaf))
      if (type_of(c.value).dtype == widest) reached = reached | c.when;
  if (reached != Expr::condition(1) && paths <= path_limit) return sequence;
  e.require(reached, Check::limit,
            "the types of these numbers depend on the path taken, and none is " +
                numpy_name(widest) + " this time; convert them to one type");
  return with_leaves(sequence, [&](const Value& leaf) -> Value {
    if (!leaf.as<Mixed>()) return leaf;
    if (all_types(leaf, [](DType) { return true; })) return Number{converted(e, leaf, widest)};
    return by_cases(e, *leaf.as<Mixed>(), {leaf}, false,
                    [&](const std::vector<Value>& a) { return e.call(widest, {a}); });
  });
}

/// What is known of particular functions.
void prepare(Evaluator& e, const std::string& name, CallArguments& given) {
  std::vector<Value>& a = given.positional;
  const auto is_dtype = [](const auto& keyword) { return keyword.first == "dtype"; };
  const auto dtype = std::ranges::find_if(given.keywords, is_dtype);
  const bool is_ufunc =
      arithmetic.contains(name) || comparisons.contains(name) || elementary.contains(name);
  if (name == "ndarray.__setitem__" || name == "ndarray.__getitem__") {
    a[1] = as_subscript(e, a[1]);
    if (a.size() == 3 && a[0].as<Array>())
      a[2] = with_leaves(
          a[2], [&](auto& leaf) { return as_element(e, leaf, a[0].as<Array>()->dtype()); });
  } else if (name == "dtype.__call__" && a[0].as<DType>()) {
    if (!a[1].as<Mixed>() || !is_signed(*a[0].as<DType>()))
      a[1] = as_element(e, a[1], *a[0].as<DType>());
  } else if (by_position.contains(name)) {
    for (Value& value : a)
      value = with_leaves(value, [&](auto& leaf) { return as_position(e, leaf); });
  } else if (is_ufunc && dtype == given.keywords.end()) {
    prepare_ufunc(e, name, a);
  } else if (name == "where" && a.size() == 3) {
    prepare_ufunc(e, name, std::span(a).subspan(1));
  } else if (name == "array" || name == "asarray" || name == "full") {
    const std::size_t k = name == "full" ? 1 : 0;
    if (k >= a.size()) return;
    const Value type = dtype != given.keywords.end() ? dtype->second
                       : a.size() > k + 1            ? a[k + 1]
                                                     : Value();
    if (type.is_none()) return void(a[k] = a[k].items() ? in_widest_type(e, a[k]) : a[k]);
    if (type.as<Mixed>()) return;
    const DType to = *e.call("numpy.dtype", {type}).as<DType>();
    a[k] = with_leaves(a[k], [&](const Value& leaf) { return as_element(e, leaf, to); });
  }
}

}  // namespace

std::optional<Value> make_plain(Evaluator& e, const std::string& function, CallArguments& given) {
  std::vector<Value*> places;
  for (Value& value : given.positional) places.push_back(&value);
  for (auto& [name, value] : given.keywords) places.push_back(&value);
  const auto leaves = [&] {
    std::vector<Value> all;
    for (const Value* value : places) add_leaves(*value, all);
    return all;
  };
  const auto change = [&](const Change& each) {
    for (Value* value : places) *value = with_leaves(*value, each);
  };
  std::vector<Value> all = leaves();
  if (std::ranges::none_of(
          all, [](auto& v) { return v.template as<Mixed>() || v.template as<Integer>(); }))
    return std::nullopt;
  for (const Value& leaf : all)
    if (leaf.as<Mixed>()) forgo_complex_powers(e, *leaf.as<Mixed>());

  if (function.starts_with("numpy.")) prepare(e, function.substr(6), given);
  all = leaves();
  change([&](const Value& leaf) {
    const bool alike = leaf.as<Mixed>() && is_number(leaf) && differs_in_weight_alone(leaf, all);
    return alike ? common_view(leaf) : leaf;
  });
  for (Value* value : places)
    if (is_list(*value)) *value = in_widest_type(e, *value);

  std::vector<Value> operands;
  for (const Value* value : places) operands.push_back(*value);
  if (const Mixed* mixed = first_mixed(operands, true))
    return by_cases(e, *mixed, operands, true, [&](const std::vector<Value>& here) {
      for (std::size_t k = 0; k < here.size(); ++k) *places[k] = here[k];
      return e.call(Value(Builtin{function}), given);
    });
  change([&](const Value& leaf) { return as_operand(e, leaf, DType::i64); });
  return std::nullopt;
}

bool has_unsigned_words(const CallArguments& given) {
  return !given.positional.empty() && strong_type({given.positional[0]}) == DType::u64;
}

Value as_unsigned(Evaluator& e, const Value& bits) {
  return as_value(e, word(e, bits.as<Number>()->expr.cast(DType::u64)));
}

Value plain_index(Evaluator& e, const Value& number) {
  Value value = as_position(e, number);
  if (const auto* mixed = value.as<Mixed>())
    return by_cases(e, *mixed, {value}, false,
                    [&](const std::vector<Value>& a) { return Value::integer(e.index(a[0])); });
  return as_operand(e, value, DType::i64);
}

void note_subscript(Evaluator& e, const Value& key) {
  if (!e.numbers().exact || is_list(key)) return;
  for (const Value& part : key.items() ? *key.items() : std::vector{key}) {
    if (!is_int(part)) continue;
    if (const auto* n = part.as<Integer>()) e.numbers().ranges.mark(n->checked);
    e.numbers().ranges.restrict(common_view(part).expr, Interval::around_zero(0x1p48L));
  }
}

}  // namespace triode::python

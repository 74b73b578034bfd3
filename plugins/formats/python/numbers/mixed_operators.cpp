// Operators on Mixed numbers. Most need no branch: a Python float and a float64, say, add alike.

#include "../evaluator/evaluator.hpp"
#include "integer.hpp"
#include "mixed.hpp"
#include "numbers.hpp"

namespace triode::python {
namespace {

constexpr std::size_t combination_limit = 64;

/// One case of each operand.
struct Combination {
  Expr when = Expr::condition(1);
  std::vector<Value> values{};
  std::vector<Expr> conditions{};
};

/// Leaves out those that conditions which the operands share rule out.
std::vector<Combination> combinations_of(const std::vector<Value>& operands) {
  std::vector<Combination> all(1);
  for (const Value& operand : operands) {
    std::vector<Combination> longer;
    for (const Combination& start : all) {
      const auto implied = [&](const Mixed::Case& c) {
        return std::ranges::count(start.conditions, c.when) > 0;
      };
      const Mixed::Cases cases = cases_of(operand);
      const bool settled = std::ranges::any_of(cases, implied);
      for (const Mixed::Case& c : cases) {
        if (settled && !implied(c)) continue;
        Combination& next = longer.emplace_back(start);
        if (!settled) next.when = next.when & c.when;
        next.values.push_back(c.value);
        next.conditions.push_back(c.when);
      }
    }
    if (longer.size() > combination_limit) return {};
    all = std::move(longer);
  }
  return all;
}

NumberType type_of_operand(const Value& value) {
  return value.as<Array>() ? NumberType{true, value.as<Array>()->dtype()} : type_of(value);
}

bool all_python(const std::vector<Value>& values) {
  return std::ranges::none_of(values, [](const Value& v) { return type_of_operand(v).numpy; });
}

bool compares(const std::string& name) {
  static const NameSet ufuncs{"equal",      "not_equal", "less",
                              "less_equal", "greater",   "greater_equal"};
  return is_comparison(name) || ufuncs.contains(name);
}

/// The type to which the operation converts its operands.
DType working_type(const std::string& name, const std::vector<Value>& values, bool by_numpy) {
  static const NameSet inexact{"sqrt", "exp", "log",  "log1p",   "log2", "log10",
                               "sin",  "cos", "tanh", "arctan2", "hypot"};
  std::optional<DType> strong;
  DType weak = DType::b8;
  for (const Value& value : values) {
    const auto [numpy, dtype] = type_of_operand(value);
    if (numpy) strong = promote(strong.value_or(dtype), dtype);
    if (!numpy) weak = promote(weak, dtype);
  }
  const DType type = strong ? adapt(weak, *strong) : weak;
  if (is_inexact(type)) return type;
  if (name == "/" || name == "divide" || (inexact.contains(name) && size_of(type) >= 4))
    return DType::f64;
  const bool keeps_bools = strong || by_numpy || name == "&" || name == "|" || name == "^";
  return keeps_bools ? type : DType::i64;
}

/// Whether the operation on the common views has the bits that it has on these cases.
bool is_covered(Evaluator& e, const std::string& name, const std::vector<Value>& operands,
                const std::vector<Value>& values, bool by_numpy) {
  const DType common = working_type(name, operands, by_numpy);
  const DType own = working_type(name, values, by_numpy);
  const bool by_python = !by_numpy && all_python(values);
  if (own != common && !compares(name)) return false;
  if (by_python && name == "**") return false;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Value& value = values[k];
    if (value.as<Array>()) {
      if (own != common && (is_inexact(own) || is_inexact(common))) return false;
      continue;
    }
    const NumberType type = type_of(value);
    if (value.as<Integer>() || (!by_numpy && !type.numpy && is_complex(type.dtype))) return false;
    const DType view = common_view(operands[k]).dtype();
    if ((view != own || own != common || !is_inexact(view)) && !converts_exactly(e, value, view))
      return false;
    // Python divides and compares ints exactly, as NumPy compares them with one another.
    const bool must_survive = own != common || (by_python && (name == "/" || compares(name)));
    for (const DType working : {own, common})
      if (must_survive && is_inexact(working) && !converts_exactly(e, value, working)) return false;
  }
  return true;
}

/// The result of `work`, if it needs no operation and cannot raise.
std::optional<Number> pure_result(Evaluator& e, const Work& work,
                                  const std::vector<Value>& values) {
  std::optional<Number> result;
  const Builder::Block block = e.record(1, false, [&] {
    if (const Value value = work(values); value.as<Number>()) result = *value.as<Number>();
  });
  return Builder::is_empty(block) ? result : std::nullopt;
}

/// The result for constants, if the common views would give that too.
std::optional<Number> constant_result(Evaluator& e, const Work& work,
                                      const std::vector<Value>& operands,
                                      const std::vector<Value>& values) {
  std::vector<Value> views;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const auto* number = values[k].as<Number>();
    if (!number || !number->expr.constant()) return std::nullopt;
    const Number view = common_view(operands[k]);
    views.emplace_back(Number{number->expr.cast(view.dtype()), view.python});
  }
  const std::optional<Number> own = pure_result(e, work, values);
  const std::optional<Number> common = own ? pure_result(e, work, views) : std::nullopt;
  return common && own->expr.cast(common->dtype()) == common->expr ? own : std::nullopt;
}

}  // namespace

bool ufunc_ignores_path(Evaluator& e, const std::string& name, const std::vector<Value>& operands) {
  const auto is_operand = [](const Value& v) { return is_number(v) || v.as<Array>(); };
  if (!std::ranges::all_of(operands, is_operand)) return false;
  const std::vector<Combination> all = combinations_of(operands);
  return !all.empty() && std::ranges::all_of(all, [&](const Combination& c) {
    return is_covered(e, name, operands, c.values, true);
  });
}

std::optional<Value> on_common_views(Evaluator& e, const std::string& name,
                                     const std::vector<Value>& operands, const Work& work) {
  if (!std::ranges::all_of(operands, is_number)) return std::nullopt;
  const bool gives_int = !compares(name) && working_type(name, operands, false) == DType::i64;
  if (all_python(operands) && (name == "**" || gives_int)) return std::nullopt;
  const std::vector<Combination> all = combinations_of(operands);
  std::vector<std::optional<Number>> own;
  for (const Combination& c : all) {
    own.push_back(constant_result(e, work, operands, c.values));
    if (own.back()) continue;
    if (!is_covered(e, name, operands, c.values, false)) return std::nullopt;
    // NumPy's int wraps where Python's must not.
    if (gives_int && all_python(c.values) && !(own.back() = pure_result(e, work, c.values)))
      return std::nullopt;
  }
  if (all.empty()) return std::nullopt;

  const bool divides = name == "/" || name == "//" || name == "%";
  std::vector<Value> views;
  for (const Value& operand : operands) views.emplace_back(common_view(operand));
  const Number common = *work(views).as<Number>();
  Mixed::Cases cases;
  for (std::size_t k = 0; k < all.size(); ++k) {
    const bool python = all_python(all[k].values);
    cases.push_back({all[k].when, own[k].value_or(Number{common.expr, python})});
    if (!python || own[k] || !divides || common.python) continue;
    const Expr allowed = e.truth(all[k].values[1]);
    if (!allowed.symbolic() || !e.assure(*allowed.symbolic()))
      e.require(~all[k].when | allowed, "ZeroDivisionError", "division by zero");
  }
  const auto like_common = [&](const Mixed::Case& c) {
    return type_of(c.value) == type_of(common);
  };
  return std::ranges::all_of(cases, like_common) ? common : mixed_number(cases, common);
}

Value mixed_operator(Evaluator& e, const std::string& name, const std::vector<Value>& operands,
                     const Work& work) {
  if (const std::optional<Value> result = on_common_views(e, name, operands, work)) return *result;
  return by_cases(e, *first_mixed(operands, false), operands, false, work);
}

Expr mixed_truth(Evaluator& e, const Value& value) {
  const Mixed& mixed = *value.as<Mixed>();
  if (!mixed.common)
    return e.truth(by_cases(e, mixed, {value}, false, [&](const std::vector<Value>& a) {
      return Number{e.truth(a[0]), true};
    }));
  if (converts_exactly(e, value, mixed.common->dtype())) return e.truth(*mixed.common);
  Expr truth = Expr::condition(0);
  for (const Mixed::Case& c : mixed.cases) truth = truth | (c.when & e.truth(c.value));
  return truth;
}

Iterable iterate_mixed(Evaluator& e, const Value& value) {
  const Mixed& mixed = *value.as<Mixed>();
  if (!mixed.cases.front().value.as<Array>()) return e.iterate(likeliest(e, value));
  const Value length = by_cases(e, mixed, {value}, false, [&](const std::vector<Value>& a) {
    return Value::integer(e.iterate(a[0]).length);
  });
  return {e.index(length),
          [&e, value](const Sym& k) { return e.subscript(value, Value::integer(k)); }, false};
}

}  // namespace triode::python

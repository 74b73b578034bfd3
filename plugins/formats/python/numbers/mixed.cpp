#include "mixed.hpp"

#include "../evaluator/evaluator.hpp"
#include "../flow/flow.hpp"
#include "../objects/classes.hpp"
#include "integer.hpp"
#include "numbers.hpp"

namespace triode::python {
namespace {

/// A condition that costs more is kept in a variable.
constexpr int cheap_condition = 6;

Expr never() { return Expr::condition(0); }

bool has_integer(const Value& value) {
  return std::ranges::any_of(cases_of(value),
                             [](const Mixed::Case& c) { return c.value.as<Integer>() != nullptr; });
}

Value make_mixed(Mixed::Cases cases, std::optional<Number> common) {
  if (cases.size() == 1) return cases.front().value;
  Mixed mixed(std::move(cases));
  mixed.common = std::move(common);
  return make_object<Mixed>(std::move(mixed));
}

/// Whether a case's value is no more than the common view. An int of Python's is kept apart,
/// because it has a range of its own.
bool shares_view(const Value& value, const Number& common) {
  const auto* number = value.as<Number>();
  return number && number->dtype() == common.dtype() && !number->expr.constant() &&
         !type_of(value).is_int();
}

bool is_tuple(const Value& value) { return value.items() && !is_list(value); }

Value with_each_part(Evaluator& e, const Value& value,
                     const std::function<Value(const Value&)>& change) {
  const std::vector<Value>& old = *parts_of(value);
  std::vector<Value> parts;
  for (const Value& part : old) parts.push_back(change(part));
  return std::ranges::equal(parts, old, identical) ? value
                                                   : e.classes().rebuild(value, std::move(parts));
}

/// As a Mixed of one case, which tells a join that the others may be of other types.
Value set_apart(Evaluator& e, const Value& value) {
  if (!is_tuple(value) && !value.as<Array>() && !value.as<DType>()) return value;
  const auto inner = [&](const Value& part) { return set_apart(e, part); };
  return make_object<Mixed>(Mixed::Cases{
      {Expr::condition(1), is_tuple(value) ? with_each_part(e, value, inner) : value}});
}

/// Undoes set_apart() where no join has, and notes what is left.
Value rejoined(Evaluator& e, const Value& value) {
  if (is_tuple(value))
    return with_each_part(e, value, [&](const Value& part) { return rejoined(e, part); });
  const auto* mixed = value.as<Mixed>();
  if (!mixed || mixed->common) return value;
  Plan& plan = e.numbers().plan;
  if (mixed->cases.size() == 1 || plan.one_array_type) return rejoined(e, likeliest(e, value));
  plan.has_mixed_arrays = true;
  return value;
}

/// Whether they would be one case of a Mixed.
bool same_case(const Value& a, const Value& b) {
  if (a.as<Mixed>() || b.as<Mixed>()) return false;
  if (is_number(a) && is_number(b)) return type_of(a) == type_of(b);
  return case_code(a) == case_code(b);
}

/// The result under the conditions of the arms that gave it, if each gave one case. Then values
/// that derive from one another are seen to go together.
Value with_conditions_of(const Value& result, const Mixed::Cases& arms) {
  const auto* mixed = result.as<Mixed>();
  if (!mixed || std::ranges::any_of(arms, [](auto& arm) { return arm.value.template as<Mixed>(); }))
    return result;
  Mixed::Cases cases = mixed->cases;
  for (Mixed::Case& c : cases) {
    if (c.value.as<Mixed>()) return result;
    c.when = never();
    for (const Mixed::Case& arm : arms)
      if (same_case(arm.value, c.value)) c.when = c.when | arm.when;
  }
  return with_cases(*mixed, std::move(cases));
}

}  // namespace

std::string Mixed::describe() const {
  return join(cases, " or ", [](const Case& c) { return to_string(c.value); });
}

bool is_number(const Value& value) {
  return value.as<Number>() || value.as<Integer>() ||
         (value.as<Mixed>() && value.as<Mixed>()->common);
}

Number common_view(const Value& value) {
  if (const auto* n = value.as<Integer>()) return {n->low, true};
  return value.as<Mixed>() ? *value.as<Mixed>()->common : *value.as<Number>();
}

NumberType type_of(const Value& number) {
  const Number view = common_view(number);
  return {!view.python, view.dtype()};
}

std::int64_t case_code(const Value& value) {
  constexpr std::int64_t kinds = std::variant_size_v<Value::Variant> + 1;
  if (is_number(value)) return kinds - 1;
  std::int64_t detail = value.items() ? std::ssize(*value.items()) : 0;
  if (const auto* dtype = value.as<DType>()) detail = static_cast<int>(*dtype);
  if (const auto* array = value.as<Array>())
    detail = array->rank() * dtype_count + static_cast<int>(array->dtype());
  return detail * kinds + static_cast<std::int64_t>(value.what().index());
}

Mixed::Cases cases_of(const Value& value) {
  return value.as<Mixed>() ? value.as<Mixed>()->cases : Mixed::Cases{{Expr::condition(1), value}};
}

Value mixed_number(const Mixed::Cases& cases, const Number& common) {
  std::map<NumberType, Mixed::Case, std::greater<>> by_type;
  for (const Mixed::Case& c : cases) {
    if (c.when == never()) continue;
    const auto [entry, added] = by_type.try_emplace(type_of(c.value), c);
    if (added) continue;
    Mixed::Case& known = entry->second;
    const Number other = *known.value.as<Number>();
    known = {known.when | c.when,
             Number{either(c.when, c.value.as<Number>()->expr, other.expr), other.python}};
  }
  Mixed::Cases joined;
  for (auto& [type, c] : by_type) {
    if (shares_view(c.value, common)) c.value = Number{common.expr, !type.numpy};
    joined.push_back(c);
  }
  return make_mixed(std::move(joined), common);
}

Value with_cases(const Mixed& mixed, Mixed::Cases cases) {
  std::erase_if(cases, [](const Mixed::Case& c) { return c.when == never(); });
  return make_mixed(std::move(cases), mixed.common);
}

Value without_impossible(Evaluator& e, const Value& value) {
  const auto* mixed = value.as<Mixed>();
  if (mixed == nullptr || mixed->cases.size() == 1) return value;
  Mixed::Cases possible;
  for (const Mixed::Case& c : mixed->cases) {
    const std::optional<bool> known =
        c.when.symbolic() ? e.decide(*c.when.symbolic()) : std::nullopt;
    if (known == true) return without_impossible(e, c.value);
    if (!known) possible.push_back(c);
  }
  return possible.empty() || possible.size() == mixed->cases.size() ? value
                                                                    : with_cases(*mixed, possible);
}

Expr tag_of(const Value& number) {
  if (number.as<Mixed>() && number.as<Mixed>()->tag) return *number.as<Mixed>()->tag;
  const Mixed::Cases cases = cases_of(number);
  Expr tag(Sym(type_of(cases.back().value).code()));
  for (const Mixed::Case& c : std::span(cases).first(cases.size() - 1))
    tag = select(c.when, Expr(Sym(type_of(c.value).code())), tag);
  return tag;
}

bool converts_exactly(Evaluator& e, const Value& number, DType to) {
  if (const auto* mixed = number.as<Mixed>())
    return std::ranges::all_of(mixed->cases,
                               [&](auto& c) { return converts_exactly(e, c.value, to); });
  if (!number.as<Number>()) return false;
  const Expr& value = number.as<Number>()->expr;
  const DType from = value.dtype();
  if (from == to || from == DType::b8) return true;
  if (is_inexact(from)) {
    const bool survives = value.constant() && value.cast(to).cast(from) == value;
    return is_inexact(to) &&
           (promote(from, to) == to || (survives && is_complex(from) <= is_complex(to)));
  }
  Ranges& ranges = e.numbers().ranges;
  Range range = ranges.of(value);
  const Interval limits =
      !is_inexact(to) ? Interval::of(to)
                      : Interval::around_zero(real_type(to) == DType::f32 ? 0x1p24L : 0x1p53L);
  return ranges.confine(range, limits, Premise::bits_40);
}

bool has_view(Evaluator& e, const Value& number, DType to) {
  const DType common = common_view(number).dtype();
  return (common == to && is_inexact(to) && !has_integer(number)) ||
         converts_exactly(e, number, common);
}

Expr converted(Evaluator& e, const Value& number, DType to) {
  const auto* mixed = number.as<Mixed>();
  if (!mixed || mixed->common->dtype() == to || has_view(e, number, to))
    return common_view(number).expr.cast(to);
  Expr value = common_view(mixed->cases.back().value).expr.cast(to);
  for (const Mixed::Case& c : std::span(mixed->cases).first(mixed->cases.size() - 1))
    value = either(c.when, common_view(c.value).expr.cast(to), value);
  return value;
}

Value bool_like(const Value& model, bool truth) {
  const Expr value = Expr::condition(Sym::truth(truth));
  Mixed::Cases cases = cases_of(model);
  for (Mixed::Case& c : cases) c.value = Number{value, !type_of(c.value).numpy};
  return mixed_number(cases, {value, common_view(model).python});
}

Expr either(const Expr& condition, const Expr& a, const Expr& b) {
  if (a == b) return a;
  if (a.dtype() != DType::b8 || (!a.constant() && !b.constant())) return select(condition, a, b);
  if (b.constant()) return b.constant()->integer != 0 ? ~condition | a : condition & a;
  return a.constant()->integer != 0 ? condition | b : ~condition & b;
}

bool are_selectable(const Value& a, const Value& b) {
  return is_number(a) && is_number(b) && type_of(a) == type_of(b) && !has_integer(a) &&
         !has_integer(b);
}

Value selected(Evaluator& e, const Expr& condition, const Value& a, const Value& b) {
  const NumberType type = type_of(a);
  const Number common{either(condition, common_view(a).expr, converted(e, b, type.dtype)),
                      !type.numpy};
  if (!a.as<Mixed>() && !b.as<Mixed>()) return common;
  std::map<NumberType, std::array<std::optional<Mixed::Case>, 2>> pairs;
  for (const Mixed::Case& c : cases_of(a)) pairs[type_of(c.value)][0] = c;
  for (const Mixed::Case& c : cases_of(b)) pairs[type_of(c.value)][1] = c;
  Mixed::Cases cases;
  for (const auto& [own, pair] : pairs) {
    const auto& [then, otherwise] = pair;
    const Expr x = common_view((then ? then : otherwise)->value).expr;
    const Expr y = common_view((otherwise ? otherwise : then)->value).expr;
    cases.push_back(
        {either(condition, then ? then->when : never(), otherwise ? otherwise->when : never()),
         Number{either(condition, x, y), !own.numpy}});
  }
  return mixed_number(cases, common);
}

Value held_number(Evaluator& e, const Value& number) {
  Numbers& numbers = e.numbers();
  const auto keep = [&](const Value& plain, const Expr& copy) -> Value {
    const Number& old = *plain.as<Number>();
    if (type_of(plain).is_int() && numbers.exact && copy.load() && copy != old.expr)
      numbers.ranges.note(copy.load()->container, numbers.ranges.of(old.expr));
    return Number{copy, old.python};
  };
  if (const auto* n = number.as<Integer>()) return make_object<Integer>(held(e, *n));
  if (const auto* plain = number.as<Number>()) return keep(number, e.hold(plain->expr));
  Mixed mixed = *number.as<Mixed>();
  mixed.common->expr = e.hold(mixed.common->expr);
  for (Mixed::Case& c : mixed.cases) {
    if (c.when.cost() > cheap_condition) c.when = numbers.spares.hold(c.when);
    if (shares_view(c.value, *mixed.common)) {
      c.value = Number{mixed.common->expr, !type_of(c.value).numpy};
    } else if (const auto* own = c.value.as<Number>()) {
      c.value = keep(c.value, numbers.spares.hold(own->expr));
    }
  }
  return make_object<Mixed>(std::move(mixed));
}

const Mixed* first_mixed(const std::vector<Value>& values, bool inside) {
  for (const Value& value : values) {
    const std::vector<Value>* parts = inside ? parts_of(value) : nullptr;
    if (const Mixed* found = parts ? first_mixed(*parts, true) : value.as<Mixed>()) return found;
  }
  return nullptr;
}

Value on_path(Evaluator& e, const Value& value, const Expr& when, bool inside) {
  if (inside && parts_of(value))
    return with_each_part(e, value,
                          [&](const Value& part) { return on_path(e, part, when, true); });
  if (const auto* mixed = value.as<Mixed>())
    for (const Mixed::Case& c : mixed->cases)
      if (c.when == when) return c.value;
  return value;
}

Value choose_among(Evaluator& e, const Mixed::Cases& cases,
                   const std::function<Value(const Mixed::Case&)>& arm) {
  Mixed::Cases results;
  std::vector<Error> refusals;
  std::size_t tried = 0;
  // What cannot be compiled for one type is no reason to refuse the calls that have another.
  const auto attempt = [&](const Mixed::Case& c) {
    ++tried;
    try {
      results.push_back({c.when, arm(c)});
      return set_apart(e, results.back().value);
    } catch (const NeedsUnrolling&) {
      throw;
    } catch (const Error& error) {
      if (!error.exception().empty()) throw;
      refusals.push_back(error);
    }
    if (refusals.size() == cases.size()) throw Error(refusals.front());
    e.emit(Check{never(), Check::limit,
                 format("on the path taken this is {}, and {}", c.value,
                        refusals.back().diagnostic().message)});
    throw Unreachable();
  };
  const std::function<Value(std::size_t)> from = [&](std::size_t k) {
    if (k + 1 == cases.size()) return attempt(cases[k]);
    return e.flow().choose(
        cases[k].when, [&] { return attempt(cases[k]); }, [&] { return from(k + 1); });
  };
  const Setting exact(e.numbers().exact, true);
  try {
    return rejoined(e, with_conditions_of(from(0), results));
  } catch (const Unreachable&) {
    if (!refusals.empty() && refusals.size() == tried) throw Error(refusals.front());
    throw;
  }
}

Value by_cases(Evaluator& e, const Mixed& mixed, const std::vector<Value>& operands, bool inside,
               const Work& work) {
  if (e.numbers().loops > 0) forgo_complex_powers(e, mixed);
  const bool exact = e.numbers().exact;
  return choose_among(e, mixed.cases, [&](const Mixed::Case& c) {
    const Setting as_before(e.numbers().exact, exact);
    std::vector<Value> here;
    for (const Value& operand : operands) here.push_back(on_path(e, operand, c.when, inside));
    return work(here);
  });
}

Value likeliest(Evaluator& e, const Value& value) {
  const auto* mixed = value.as<Mixed>();
  if (mixed == nullptr) return value;
  const Mixed::Case& first = mixed->cases.front();
  e.require(first.when, Check::limit,
            format("this is {} depending on the path taken, and compiled code can take only the "
                   "first here; convert it to one type",
                   value));
  return likeliest(e, first.value);
}

void forgo_complex_powers(Evaluator& e, const Mixed& mixed) {
  if (!e.numbers().complex_powers || !mixed.common) return;
  const auto complex = [](const Mixed::Case& c) { return is_complex(type_of(c.value).dtype); };
  if (std::ranges::all_of(mixed.cases, complex) || std::ranges::none_of(mixed.cases, complex))
    return;
  e.numbers().plan.real_powers = true;
  throw Replan();
}

}  // namespace triode::python

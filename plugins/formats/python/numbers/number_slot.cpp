#include "number_slot.hpp"

#include "../evaluator/evaluator.hpp"
#include "numbers.hpp"
#include "shorthand.hpp"

namespace triode::python {
namespace {

/// Counts 0 to 127 as a bool, because every integer type holds those.
DType narrowest_type(const Number& number) {
  const std::optional<Scalar> value = number.expr.constant();
  if (!value) return DType::i64;
  if (value->integer >= 0 && value->integer < 128) return DType::b8;
  for (const DType type : {DType::i8, DType::u8, DType::i16, DType::u16, DType::i32})
    if (value->cast(type).integer == value->integer) return type;
  return DType::i64;
}

bool holds_all(DType wide, DType narrow) {
  return promote(wide, narrow) == wide &&
         !(is_integer(narrow) && size_of(narrow) == 8 && is_inexact(wide));
}

Integer arriving(Evaluator& e, const Value& value) {
  Integer n = as_integer(e, value);
  shrink(e, n, Premise::bits_31);
  return n;
}

Interval as_counter(const Interval& start, const Interval& usual) {
  const Interval guess =
      intervals::hull(start, start.least() < 0 ? intervals::hull(usual, -usual) : usual);
  return Interval::of(DType::i64).contains(guess) ? guess : intervals::hull(start, {0, 0});
}

}  // namespace

bool IntSlot::widen(const Integer& n, bool repeats) {
  const auto before = std::pair(storage_, guess_.value_or(Range()).under);
  const Range range =
      n.is_machine() ? n.range.with(intervals::meet, Interval::of(DType::i64)) : n.range;
  found_ = found_ ? found_->with(intervals::hull, range) : range;
  guess_ = !repeats ? *found_
           : guess_ ? guess_->with(intervals::widen, range)
                    : range.with(as_counter, Interval{0, 0x1p50L, 0, 16});
  if (!n.is_machine()) storage_ = std::max(storage_, Storage::word);
  if (storage_ == Storage::word && !Interval::of(DType::u64).contains(found_->certain()))
    storage_ = Storage::sum;
  if (storage_ == Storage::sum && partial_sums_of(n).empty()) storage_ = Storage::digits;
  if (storage_ <= Storage::word) {
    guess_ = guess_->with(intervals::meet,
                          Interval::of(storage_ == Storage::word ? DType::u64 : DType::i64));
  } else if (repeats) {
    guess_ = Interval{guess_->certain().least() >= 0 ? 0 : -Interval::infinite, Interval::infinite};
  }
  return before != std::pair(storage_, guess_->under);
}

bool IntSlot::tighten() {
  if (tightened_ || !found_ || storage_ != Storage::machine) return false;
  // A residue, say, may be multiplied freely where a counter may not.
  const auto premise = static_cast<std::size_t>(Premise::bits_31);
  if (found_->under[premise].magnitude() > 0x1p44L) return false;
  guess_ = found_;
  return tightened_ = true;
}

void IntSlot::declare(Evaluator& e, const std::string& name) {
  Spares& spares = e.numbers().spares;
  found_.reset();
  connected_ = false;
  spares_.clear();
  if (storage_ == Storage::sum)
    spares_ = {spares.declare(name + "_middle", DType::i64),
               spares.declare(name + "_upper", DType::i64)};
  if (storage_ == Storage::digits)
    spares_ = {spares.declare(name + "_estimate", DType::f64), declare_digits(e, name)};
}

void IntSlot::store(Evaluator& e, const Integer& n, Transfer& transfer) {
  found_ = std::exchange(connected_, true) ? found_->with(intervals::hull, n.range) : n.range;
  if (storage_ == Storage::sum)
    for (std::size_t k = 0; k < spares_.size(); ++k)
      transfer.scalars.push_back({{spares_[k]}, partial_sums_of(n).at(k)});
  if (storage_ != Storage::digits) return;
  const Integer exact = n.rounded ? n : evaluated(e, n, fits(n), true);
  transfer.scalars.push_back({{spares_[0]}, exact.estimate});
  if (!exact.is_machine()) transfer.digits.emplace_back(spares_[1], make_object<Integer>(exact));
}

Value IntSlot::load(Evaluator& e, const Container& low) const {
  const Range range = connected_ ? found_->with(intervals::meet, *guess_) : *guess_;
  if (storage_ == Storage::machine) {
    e.numbers().ranges.note(low, range);
    return Number{python::load(low), true};
  }
  if (storage_ == Storage::digits)
    return as_value(e, stored(python::load(low), python::load(spares_[0]), spares_[1], range));
  Integer n =
      storage_ == Storage::word
          ? word(e, python::load(low).cast(DType::u64))
          : sum_of_parts(e, python::load(low), python::load(spares_[0]), python::load(spares_[1]));
  n.low = python::load(low);
  n.range = range.with(intervals::meet, n.range);
  return as_value(e, n);
}

bool NumberSlot::widen_common(const Number& number) {
  const auto before = std::pair(dtype_, python_);
  const DType type = number.dtype();
  if (python_ == number.python) {
    dtype_ = promote(dtype_, type);
  } else {
    dtype_ = python_ ? adapt(dtype_, type) : adapt(type, dtype_);
  }
  python_ = python_ && number.python;
  // A sentinel such as -1 must survive beside an unsigned value.
  if (number.python && type == DType::i64)
    python_range_ = promote(python_range_, narrowest_type(number));
  if (is_integer(dtype_) && promote(dtype_, python_range_) != dtype_ && dtype_ != DType::u64)
    dtype_ = DType::i64;
  return before != std::pair(dtype_, python_);
}

bool NumberSlot::widen_member(Evaluator& e, const Value& value, const Horizon& horizon) {
  const NumberType type = type_of(value);
  const bool added = !members_.contains(type);
  if (added && initial_ && !std::exchange(stale_, true))
    for (const auto& [known, member] : *initial_) members_[known] = member;
  if (stale_ && !added) return false;

  Member& member = members_[type];
  const auto* number = value.as<Number>();
  bool changed = added;
  if (added && number && horizon.sees(number->expr)) member.fixed = number->expr;
  if (member.fixed && (!number || number->expr != *member.fixed)) {
    member.fixed.reset();
    changed = changed || members_.size() > 1;
  }
  if (!type.is_int()) return changed;
  return member.ints.widen(arriving(e, value), horizon.repeats()) || changed;
}

bool NumberSlot::widen(Evaluator& e, const Value& number, const Horizon& horizon) {
  const bool was_exact = std::exchange(exact_, exact_ || e.numbers().exact || !number.as<Number>());
  bool changed = widen_common(common_view(number));
  const auto* mixed = number.as<Mixed>();
  if (mixed && horizon.repeats()) forgo_complex_powers(e, *mixed);
  if (mixed && mixed->tag && horizon.sees(*mixed->tag)) older_tag_ = mixed->tag;
  // A library's variable is traced again only when its common type changes.
  for (const Mixed::Case& c : cases_of(number))
    changed = (widen_member(e, c.value, horizon) && exact_) || changed;
  return changed || exact_ != was_exact;
}

bool NumberSlot::tighten() {
  const auto ints = members_.find({false, DType::i64});
  return exact_ && ints != members_.end() && !(ints->second.fixed && members_.size() > 1) &&
         ints->second.ints.tighten();
}

void NumberSlot::declare(Evaluator& e, const std::string& name) {
  storage_ = e.declare(Container::temporary(name, dtype_));
  if (!exact_) return;
  if (!initial_) initial_ = members_;
  stale_ = false;
  Spares& spares = e.numbers().spares;
  const bool several = members_.size() > 1;
  if (several) tag_ = spares.declare(name + "_type", DType::i64);
  for (auto& [type, member] : members_) {
    member.own.reset();
    if (several && member.fixed) continue;
    if (several && (type.is_int() || !holds_all(dtype_, type.dtype)))
      member.own = spares.declare(format("{}_{}", name, type.dtype), type.dtype);
    if (type.is_int()) member.ints.declare(e, name);
  }
}

/// Without a value it stores a zero, so that nothing is ever computed from what was not set.
void NumberSlot::store_member(Evaluator& e, const NumberType& type, const Value* value,
                              Transfer& transfer) {
  Member& member = members_.at(type);
  if (members_.size() > 1 && member.fixed) return;
  const Value given = value ? *value : Number{Expr::number(0, type.dtype), !type.numpy};
  if (member.own) transfer.scalars.push_back({{*member.own}, common_view(given).expr});
  if (type.is_int()) member.ints.store(e, arriving(e, given), transfer);
}

void NumberSlot::store(Evaluator& e, const Value& number, Transfer& transfer) {
  transfer.scalars.push_back({{*storage_}, converted(e, number, dtype_)});
  if (!exact_) return;
  if (tag_) {
    // As a maximum, a conditional update of the type is a reduction, as that of a total is.
    const bool is_last = !number.as<Mixed>() && type_of(number) == members_.begin()->first;
    transfer.scalars.push_back(
        {{*tag_},
         is_last && older_tag_ ? Expr(Prim::max, {*older_tag_, tag_of(number)}) : tag_of(number)});
  }
  const Mixed::Cases cases = cases_of(number);
  for (const auto& [type, member] : members_) {
    const auto own = std::ranges::find(cases, type, [](auto& c) { return type_of(c.value); });
    store_member(e, type, own == cases.end() ? nullptr : &own->value, transfer);
  }
}

void NumberSlot::store_nothing(Evaluator& e, Transfer& transfer) {
  if (!exact_) return;
  if (tag_) transfer.scalars.push_back({{*tag_}, integer(0)});
  for (const auto& [type, member] : members_) store_member(e, type, nullptr, transfer);
}

Value NumberSlot::load(Evaluator& e) const {
  const Number common{python::load(*storage_), python_};
  if (!exact_) return common;
  Mixed::Cases cases;
  for (const auto& [type, member] : members_) {
    const Container& place = member.own ? *member.own : *storage_;
    Value value = tag_ && member.fixed ? Number{*member.fixed, !type.numpy}
                  : type.is_int()      ? member.ints.load(e, place)
                                       : Number{python::load(place).cast(type.dtype), !type.numpy};
    if (!tag_) return value;
    cases.push_back({Expr(Prim::eq, {python::load(*tag_), integer(type.code())}), value});
  }
  Mixed mixed(std::move(cases));
  mixed.common = common;
  mixed.tag = python::load(*tag_);
  return make_object<Mixed>(std::move(mixed));
}

Value after_loop(const Value& loaded, const Value& first, const std::vector<Value>& last,
                 const Expr& ran) {
  const auto* mixed = loaded.as<Mixed>();
  const auto is_plain_enough = [&](const Value& v) {
    return mixed->common ? is_number(v) : !v.as<MaybeBound>() && !v.as<MaybeNone>();
  };
  if (!mixed || last.empty() || !std::ranges::all_of(last, is_plain_enough)) return loaded;
  const auto code = [&](const Value& v) {
    return mixed->common ? type_of(v).code() : case_code(v);
  };
  const auto condition_in = [&](const Value& value, const Mixed::Case& wanted) {
    if (!mixed->common && is_number(value))
      return Expr::condition(Sym::truth(is_number(wanted.value)));
    for (const Mixed::Case& c : cases_of(value))
      if (code(c.value) == code(wanted.value)) return c.when;
    return Expr::condition(0);
  };
  const auto can_end = [&](const Mixed::Case& c) {
    return std::ranges::any_of(last,
                               [&](auto& v) { return condition_in(v, c) != Expr::condition(0); });
  };
  const bool always_ran = ran == Expr::condition(1);
  const bool one_ending = std::ranges::count_if(mixed->cases, can_end) == 1;
  if (!always_ran && (!one_ending || !is_plain_enough(first) || first.as<Unbound>())) return loaded;
  Mixed::Cases cases = mixed->cases;
  if (always_ran && std::ranges::all_of(cases, can_end)) return loaded;
  for (Mixed::Case& c : cases) {
    const Expr at_end = !can_end(c) ? Expr::condition(0) : one_ending ? Expr::condition(1) : c.when;
    c.when = always_ran ? at_end : either(ran, at_end, condition_in(first, c));
  }
  return with_cases(*mixed, std::move(cases));
}

void copy_digits(Evaluator& e, std::vector<std::pair<Container, Value>> copies) {
  std::erase_if(
      copies, [](auto& copy) { return copy.second.template as<Integer>()->digits == copy.first; });
  // A value that reads what another copy overwrites is set aside first.
  for (auto& [target, value] : copies) {
    const Integer& n = *value.as<Integer>();
    const auto overwrites = [&](const auto& other) { return n.digits == other.first; };
    if (n.form == Integer::Form::formula || std::ranges::any_of(copies, overwrites))
      value = make_object<Integer>(evaluated(e, n, fits(n), true));
  }
  for (const auto& copy : copies) {
    const Integer& n = *copy.second.as<Integer>();
    e.branch(~fits(n), [&] { emit_exact(e, n, std::nullopt, std::nullopt, copy.first); });
  }
}

}  // namespace triode::python

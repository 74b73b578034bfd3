#include "results.hpp"

#include "../builtins/text.hpp"
#include "../evaluator/budget.hpp"
#include "../evaluator/dialect.hpp"
#include "../flow/flow.hpp"
#include "../numbers/integer.hpp"
#include "../numbers/mixed.hpp"
#include "../numbers/numbers.hpp"
#include "../objects/classes.hpp"
#include "../objects/lists.hpp"
#include "../objects/nested.hpp"
#include "changes.hpp"
#include "inputs.hpp"

namespace triode::python {

namespace {

using Form = ResultForm::Kind;

/// A result with more combinations of types has no `return` for each.
constexpr std::size_t return_limit = 16;

/// The host's handle of an object that only the host can give back as itself.
std::optional<int> as_received(Evaluator& e, const Value& value) {
  const bool has_identity = value.items() || (value.as<std::shared_ptr<Object>>() &&
                                              !is_number(value) && !has_element_type(value));
  return has_identity && e.request().host ? e.inputs().handle_of(value) : std::nullopt;
}

/// The contents of a list or dict of the host's, which must not be taken for that object.
struct Contents : Object {
  explicit Contents(Value growing) : list(std::move(growing)) {}
  std::string describe() const override { return "a list"; }

  Value list;
};

void add_leaves(Evaluator& e, const Value& value, std::vector<Value>& leaves) {
  if (!parts_of(value) || is_container(value) || as_received(e, value))
    return leaves.push_back(value);
  for (const Value& part : *parts_of(value)) add_leaves(e, part, leaves);
}

Value with_leaves(Evaluator& e, const Value& value,
                  const std::function<Value(const Value&)>& change) {
  if (!parts_of(value) || is_container(value) || as_received(e, value)) return change(value);
  std::vector<Value> parts;
  for (const Value& part : *parts_of(value)) parts.push_back(with_leaves(e, part, change));
  return std::ranges::equal(parts, *parts_of(value), identical) ? value
                                                                : e.classes().rebuild(value, parts);
}

void add_lists(Evaluator& e, const Value& value, std::vector<Value>& lists) {
  if (as_received(e, value)) return;
  if (is_list(value) || has_value_type(value)) lists.push_back(value);
  if (is_container(value)) return;
  for (const Value& part : parts_of(value) ? *parts_of(value) : std::vector<Value>())
    add_lists(e, part, lists);
}

/// Each list of a result is made afresh, so two of them must not be one.
void require_distinct_lists(Evaluator& e, const Value& result) {
  std::vector<Value> lists;
  add_lists(e, result, lists);
  for (const Value& list : lists)
    if (lists.size() > 1 &&
        (!e.lists().is_sole(list) ||
         std::ranges::count_if(lists, [&](auto& other) { return identical(other, list); }) > 1))
      e.refuse("these objects cannot be returned, since two of them may be one");
}

/// A Mixed among the leaves, for each of whose cases there should be a `return`. Null if none is.
const Mixed* to_take_apart(const std::vector<Value>& leaves) {
  const Mixed* first = nullptr;
  std::vector<Expr> seen;
  std::size_t returns = 1;
  for (const Value& leaf : leaves) {
    const auto* mixed = leaf.as<Mixed>();
    if (mixed && !mixed->common) return mixed;
    if (!mixed || std::ranges::count(seen, mixed->cases.front().when) > 0) continue;
    seen.push_back(mixed->cases.front().when);
    returns = std::min(returns * mixed->cases.size(), return_limit + 1);
    if (!first) first = mixed;
  }
  return returns <= return_limit ? first : nullptr;
}

}  // namespace

/// Every return that has this sort of item at this place must mean the same by it.
ResultForm& Results::result_form(ResultForm form) {
  for (ResultForm& known : result_forms_) {
    if (known.place != form.place || known.sent != form.sent) continue;
    if (known.kind != form.kind || known.type != form.type || known.name != form.name ||
        (form.kind != Form::text && known.keys != form.keys))
      e_.refuse("this returns another kind of object than an earlier 'return'; make them alike");
    return known;
  }
  return result_forms_.emplace_back(std::move(form));
}

void Results::flatten_text(const Value& text, const std::vector<int>& place, Return& results) {
  std::vector<std::string>& known =
      result_form({place, ResultKind::python_scalar, Form::text}).keys;
  const auto position = [&](const std::string& option) {
    if (std::ranges::count(known, option) == 0) known.push_back(option);
    return Expr(Sym(std::ranges::find(known, option) - known.begin()));
  };
  const auto* choice = text.as<Choice>();
  Expr which = position(choice ? choice->options.front() : *text.as<std::string>());
  for (std::size_t k = 1; choice && k < choice->options.size(); ++k)
    which = select(choice->is(k), position(choice->options[k]), which);
  results.items.push_back({.kind = ResultKind::python_scalar, .scalar = which});
}

void Results::flatten_number(const Value& number, const std::vector<int>& place, Return& results) {
  if (const auto* mixed = number.as<Mixed>(); mixed && e_.numbers().has_host) {
    Expr position(Sym(0));
    std::vector<Value> parts(1);
    for (const Mixed::Case& c : mixed->cases) {
      position = either(c.when, Expr(Sym(std::ssize(parts) - 1)), position);
      parts.push_back(c.value);
    }
    parts[0] = Number{position, true};
    results.items.push_back({result_form({place, ResultKind::tuple, Form::alternatives}).sent,
                             static_cast<int>(parts.size())});
    std::vector<int> inner = place;
    inner.push_back(0);
    for (int& k = inner.back(); k < std::ssize(parts); ++k)
      flatten_number(parts[k], inner, results);
  } else if (mixed) {
    const bool survives = converts_exactly(e_, number, mixed->common->dtype());
    flatten_number(survives ? *mixed->common : likeliest(e_, number), place, results);
  } else if (const auto* n = number.as<Integer>()) {
    const Container digits = declare_digits(e_, e_.hint);
    emit_exact(e_, *n, std::nullopt, std::nullopt, digits);
    results.items.push_back(
        {.kind = result_form({place, ResultKind::array, Form::integer}).sent, .array = digits});
  } else {
    const ResultKind kind =
        type_of(number).numpy ? ResultKind::numpy_scalar : ResultKind::python_scalar;
    result_form({place, kind});
    results.items.push_back({.kind = kind, .scalar = number.as<Number>()->expr});
  }
}

void Results::flatten_container(const Value& value, const std::vector<int>& place,
                                Return& results) {
  ResultForm form{place, ResultKind::tuple, Form::container};
  Value parts;
  if (auto* nested = dynamic_cast<NestedList*>(as_varying(value))) {
    form.name = nested->holder < 0 ? "lists" : "own lists";
    parts = nested->portable();
  } else {
    if (!e_.classes().has_method(value, "_to_host"))
      e_.refuse("{} cannot be handed to Python", value);
    const Value portable = e_.call(e_.attribute(value, "_to_host"), CallArguments{});
    form.name = *portable.items()->at(0).as<std::string>();
    parts = portable.items()->at(1);
  }
  if (e_.request().host == nullptr) e_.refuse("{} can be returned only to Python", value);
  results.items.push_back({result_form(form).sent, static_cast<int>(parts.items()->size())});
  std::vector<int> inner = place;
  inner.push_back(0);
  for (int& k = inner.back(); k < std::ssize(*parts.items()); ++k)
    flatten(parts.items()->at(k), inner, results, nullptr);
}

/// `item` describes the items of the growing list of which `value` holds some columns.
void Results::flatten(const Value& given, const std::vector<int>& place, Return& results,
                      const ItemForm* item) {
  const auto* contents = given.as<Contents>();
  const Value value = contents ? contents->list : spelt_out(e_, e_.usable(given, ""));
  if (const std::optional<int> handle = contents ? std::nullopt : as_received(e_, value)) {
    results.items.push_back(
        {.kind = result_form({place, ResultKind::python_scalar, Form::received}).sent,
         .scalar = Expr(Sym(*handle))});
    return;
  }
  if (is_container(value) || value.as<NestedList>())
    return flatten_container(value, place, results);
  if (as_varying(value)) {
    if (as_varying(value)->plan().is_nested)
      as_varying(value)->give_up("cannot give back one of the lists that it holds; return a copy");
    GrowingList* list = &as_varying(value)->flat();
    if (list->plan().shares_items && (e_.is_optional() || !e_.plan().changes.empty()))
      list->give_up(
          "cannot be handed to Python if it may hold one list or dict twice; append copies");
    const bool empty = list->item_form().kind == ItemForm::Kind::unknown;
    return flatten(list->columns(e_.numbers().has_host), place, results,
                   empty ? nullptr : &list->item_form());
  }
  if (is_text(value)) return flatten_text(value, place, results);
  if (is_number(value)) return flatten_number(value, place, results);
  if (item && item->parts.empty() && value.items()) {
    // The buffers of a column that keeps digits, or one of several types: see columns().
    const std::vector<Value>& buffers = *value.items();
    const Form form = item->keeps_digits() ? Form::integer : Form::alternatives;
    results.items.push_back(
        {result_form({place, ResultKind::tuple, form}).sent, static_cast<int>(buffers.size())});
    std::vector<int> inner = place;
    inner.push_back(0);
    for (int& k = inner.back(); k < std::ssize(buffers); ++k) {
      const bool is_list = form == Form::alternatives && k > 0;
      const ItemForm one{.python = is_list && !std::next(item->types.begin(), k - 1)->numpy};
      flatten(buffers[k], inner, results, is_list ? &one : nullptr);
    }
  } else if (const auto* array = value.as<Array>()) {
    result_form({place, ResultKind::array,
                 !item          ? Form::plain
                 : item->python ? Form::numbers
                                : Form::rows});
    results.items.push_back({.kind = ResultKind::array, .array = e_.store(*array).container(e_)});
  } else if (const auto* parts = parts_of(value);
             parts && (value.items() || !value.as<Sequence>())) {
    ResultForm form{place, is_list(value) ? ResultKind::list : ResultKind::tuple};
    if (item) form.kind = Form::columns;
    if (place.empty() && !e_.plan().changes.empty()) {
      form.kind = Form::changes;
      form.keys = e_.changes().keys();
    }
    if (const Dict* dict = dict_of(value)) {
      if (!item) form.kind = Form::dict;
      form.keys = dict->keys;
    }
    if (has_element_type(value)) {
      form.kind = Form::elements;
    } else if (const std::shared_ptr<const Class> type = e_.classes().class_of(value)) {
      form.kind = value.items() ? Form::named_tuple : Form::object;
      form.type = type->handle;
      form.name = e_.classes().address_of(*type);
      for (std::size_t k = 0; value.items() && k < parts->size(); ++k)
        form.keys.push_back(type->fields[k].name);
      if (e_.request().host && form.kind == Form::object && form.type < 0)
        e_.refuse("{} cannot be returned; define its class outside the function", value);
    }
    results.items.push_back({result_form(form).sent, static_cast<int>(parts->size())});
    std::vector<int> inner = place;
    inner.push_back(0);
    for (int& k = inner.back(); k < std::ssize(*parts); ++k)
      flatten(parts->at(k), inner, results, item ? &item->parts.at(k) : nullptr);
  } else if (value.is_none()) {
    results.items.emplace_back();
  } else {
    e_.refuse("{} cannot be returned; return its arrays and numbers", value);
  }
}

void Results::finish_with(const Value& value) {
  if (e_.frame->on_return) {
    e_.frame->result = value;
    e_.flow().jump(*e_.frame->on_return);
  }
  if (e_.frame->liveness == nullptr) e_.refuse("syntax error: this is not inside a function");
  if (e_.request().host && errors_at_return.value_or(e_.float_errors) != e_.request().float_errors)
    e_.refuse(
        "np.seterr would change NumPy's state beyond this call, which compiled code cannot do; use "
        "'with np.errstate(...)', restore it before returning, or call it outside");
  if (e_.request().role == ReadRequest::Role::optional) require_distinct_lists(e_, value);
  e_.plan().changes.empty() ? leave(value) : hand_over(value);
}

void Results::hand_over(const Value& value) {
  // What the host's objects are given may be reached through the result too.
  const Setting forgotten(handed_, handed_);
  if (e_.request().role != ReadRequest::Role::part) note_handed(value);
  std::vector<Value> stored = e_.changes().stored();
  auto change = e_.plan().changes.begin();
  for (Value& one : stored) {
    if ((change++)->kind < HostChange::Kind::items || one.as<Unusable>()) continue;
    if (!e_.lists().is_sole(one))
      e_.refuse("{} cannot be changed, since a variable may hold it or another", one);
    one = as_varying(one) || is_container(one) ? make_object<Contents>(one)
                                               : e_.classes().rebuild(one, *parts_of(one));
    for (const Value& part : parts_of(one) ? *parts_of(one) : std::vector<Value>())
      check_identity(part);
  }
  const std::optional<Value> times = e_.changes().times_added();
  when_bound(stored, {value}, [&](std::vector<Value> all) {
    const Setting each_way(handed_, handed_);
    auto kind = e_.plan().changes.begin();
    for (const Value& one : std::span(all).subspan(1))
      if ((kind++)->kind < HostChange::Kind::items) check_identity(one);
    if (times) all.push_back(*times);
    leave(Value::tuple(std::move(all)));
  });
  throw Unreachable();
}

void Results::note_handed(const Value& value) {
  handed_.push_back(value);
  for (const Value& part : parts_of(value) ? *parts_of(value) : std::vector<Value>())
    note_handed(part);
}

void Results::when_bound(std::span<const Value> values, std::vector<Value> done,
                         const Finish& finish) {
  for (; !values.empty(); values = values.subspan(1)) {
    Value value = values.front();
    if (const auto* maybe = values.front().as<MaybeBound>()) {
      e_.flow().fork(maybe->bound, [&](bool bound) {
        std::vector<Value> without = done;
        without.emplace_back();
        if (!bound) when_bound(values.subspan(1), std::move(without), finish);
        return Bindings{};
      });
      value = maybe->value;
    }
    done.push_back(value.as<Unbound>() ? Value() : Value::tuple({e_.usable(value, "")}));
  }
  finish(std::move(done));
}

void Results::leave(const Value& value) {
  if (const std::optional<Sym> open = e_.doubt(value, true))
    e_.flow().fork(Expr::condition(*open), [&](bool) -> Bindings { leave(value); });
  const Setting name(e_.hint, std::string("result"));
  std::vector<Value> leaves;
  add_leaves(e_, value, leaves);
  e_.budget().expect(16 * std::ssize(leaves));
  if (const Mixed* mixed = to_take_apart(leaves)) {
    for (const Mixed::Case& c : std::span(mixed->cases).first(mixed->cases.size() - 1))
      e_.flow().fork(c.when, [&](bool taken) {
        if (taken) leave(on_path(e_, value, c.when, true));
        return Bindings{};
      });
    leave(on_path(e_, value, mixed->cases.back().when, true));
  }
  // Ints are returned as such where all fit 64 bits. Only a host can take them otherwise.
  Expr all_fit = Expr::condition(1);
  const Value exact = with_leaves(e_, value, [&](const Value& leaf) -> Value {
    const auto* wide = leaf.as<Integer>();
    if (wide == nullptr) return leaf;
    Integer n = wide->truncation && !wide->truncation->checked && e_.numbers().has_host
                    ? *wide
                    : as_integer(e_, leaf);
    if (!e_.numbers().has_host && n.form == Integer::Form::word) return Number{n.source, true};
    if (!e_.numbers().has_host || shrink(e_, n, Premise::bits_31))
      return Number{machine_int(e_, n), true};
    all_fit = all_fit & fits(n);
    return make_object<Integer>(n);
  });
  const auto emit_return = [&](const Value& result) {
    Return results;
    flatten(e_.dialect().result(result), {}, results, nullptr);
    e_.emit(results);
  };
  e_.flow().fork(all_fit, [&](bool small) {
    if (small) return Bindings{};
    emit_return(exact);
    throw Unreachable();
  });
  emit_return(with_leaves(e_, exact, [](const Value& leaf) {
    return leaf.as<Integer>() ? Value(common_view(leaf)) : leaf;
  }));
  throw Unreachable();
}

/// The host goes on to use what it is handed, so each list or object must come back as one.
void Results::check_identity(const Value& value) {
  if (const auto* maybe = value.as<MaybeNone>()) return check_identity(maybe->value);
  if (const auto* maybe = value.as<MaybeBound>()) return check_identity(maybe->value);
  if (value.as<Unbound>() || as_received(e_, e_.usable(value, "")) || has_element_type(value))
    return;
  const auto is_same = [&](const Value& other) { return identical(other, value); };
  if ((is_list(value) || dict_of(value)) &&
      (!e_.lists().is_sole(value) || std::ranges::any_of(handed_, is_same)))
    e_.refuse("{} cannot be handed to Python, since it may be reached under another name", value);
  if (value.as<Builtin>() || value.as<DType>() || value.as<Iterable>() || value.as<Function>() ||
      (value.as<Sequence>() && !value.items()))
    e_.refuse("{} cannot be handed to Python", value);
  handed_.push_back(value);
  for (const Value& part : parts_of(value) ? *parts_of(value) : std::vector<Value>())
    check_identity(part);
}

void Results::finish_part(const Node& results) {
  const Setting forgotten(handed_, handed_);
  std::vector<Value> variables;
  for (const Node& name : std::span(results.children).subspan(1)) {
    const Setting where(e_.span, name.span);
    check_identity(variables.emplace_back(e_.flow().current({name.text}).at(name.text)));
  }
  // Each exit's variables get a place of their own, since exits differ in what they give.
  std::vector<Value> exits(std::stoul(results[0].text) + 1);
  when_bound(variables, {}, [&](std::vector<Value> items) {
    exits.back() = Value::tuple(std::move(items));
    finish_with(Value::tuple(exits));
  });
  throw Unreachable();
}

std::vector<ResultForm> Results::forms() const {
  std::vector<ResultForm> unusual;
  for (const ResultForm& form : result_forms_)
    if (form.kind != Form::plain) unusual.push_back(form);
  return unusual;
}

}  // namespace triode::python

// Python's built-in functions, and the methods of its lists, dicts, slices and numbers.

#include "builtins.hpp"

#include "../evaluator/evaluator.hpp"
#include "../flow/exceptions.hpp"
#include "../flow/flow.hpp"
#include "../flow/generators.hpp"
#include "../host/callbacks.hpp"
#include "../host/changes.hpp"
#include "../host/host_classes.hpp"
#include "../host/inputs.hpp"
#include "../host/value_types.hpp"
#include "../modules/top_level.hpp"
#include "../numbers/conversions.hpp"
#include "../numbers/integer.hpp"
#include "../numbers/mixed.hpp"
#include "../numbers/numbers.hpp"
#include "../objects/classes.hpp"
#include "../objects/containers.hpp"
#include "../objects/lists.hpp"
#include "text.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;

/// What the prelude may keep in place of `items`, which would stop a growing list from changing.
Value lasting(const Value& given, const Iterable& items) {
  return as_varying(given) ? given : iterable(items);
}

Value range(Evaluator& e, const Sym& start, const Sym& stop, const Sym& step) {
  e.require(!equal(step, 0), "ValueError", "range() arg 3 must not be zero");
  const std::optional<bool> rises = e.decide(step > 0);
  const Sym up = ceil_div(stop - start, step);
  const Sym down = ceil_div(start - stop, -step);
  Iterable result(
      rises ? (*rises ? up : down) : select(step > 0, up, down),
      [=](const Sym& k) { return Value::integer(start + step * k); }, false);
  if (step == 1) result.first = start;
  result.is_range = true;
  return iterable(result);
}

Value make_range(Evaluator& e, Args a) {
  std::vector<Sym> given;
  for (const Value& bound : *a[0].items()) given.push_back(e.index(bound));
  if (given.empty() || given.size() > 3) e.raise("TypeError", "range expects 1 to 3 arguments");
  if (given.size() == 1) return range(e, 0, given[0], 1);
  return range(e, given[0], given[1], given.size() == 3 ? given[2] : 1);
}

/// The positions that a slice selects from a sequence of the given length.
Value slice_range(Evaluator& e, Args a) {
  const std::vector<Value>& parts = *a[0].as<Sequence>()->items;
  const Sym length = e.index(a[1]);
  const Sym step = parts[2].is_none() ? 1 : e.index(parts[2]);
  const Sym low = select(step > 0, 0, -1);
  const auto bound = [&](const Value& given, const Sym& at_end) {
    if (given.is_none()) return select(at_end, length + low, low);
    const Sym k = e.index(given);
    return select(k < 0, max(k + length, low), min(k, length + low));
  };
  return range(e, bound(parts[0], step < 0), bound(parts[1], step > 0), step);
}

Value length(Evaluator& e, Args a) {
  if (e.classes().has_method(a[0], "__len__"))
    return e.call(e.attribute(a[0], "__len__"), CallArguments{});
  if (a[0].as<Iterable>() && a[0].as<Iterable>()->unspent)
    e.raise("TypeError", "an iterator has no len()");
  if (const auto* mixed = a[0].as<Mixed>())
    return by_cases(e, *mixed, {a[0]}, false,
                    [&](const std::vector<Value>& here) { return length(e, here); });
  const auto* outer = a[0].as<OuterList>();
  const Sym count = outer ? e.changes().length_of(*outer) : e.iterate(a[0]).length;
  if (!a[0].as<Iterable>()) e.numbers().ranges.add_size(count);
  return Value::integer(a[0].as<Array>() || e.assure(count >= 0) ? count : max(count, 0));
}

Value reversed(Evaluator& e, Args a) {
  const Iterable items = e.iterate(a[0]);
  const Sym last = items.length - 1;
  return e.iterator({last + 1, [=](const Sym& k) { return items.at(last - k); }, items.unrolled});
}

/// The first of equal items wins, and a NaN wins only if it comes first.
Value extreme(Evaluator& e, Args a, const char* sign) {
  const std::vector<Value>& given = *a[0].items();
  const Iterable all = e.iterate(given.size() == 1 ? given[0] : a[0]);
  const Value source = lasting(given.size() == 1 ? given[0] : a[0], all);
  if (!a[1].is_none())
    return e.call("prelude.best", {source, a[1], Value::boolean(Sym::truth(*sign == '<'))});
  if (!e.few(all)) return e.call(*sign == '<' ? "prelude.min" : "prelude.max", {source});
  const std::vector<Value> items = e.unpack(iterable(all));
  if (items.empty()) e.raise("ValueError", "the argument is an empty sequence");
  Value best = items.size() > 1 ? plain_if_small(e, items.front()) : items.front();
  for (const Value& next : std::span(items).subspan(1)) {
    Value item = plain_if_small(e, next);
    const auto* x = best.as<Number>();
    const auto* y = item.as<Number>();
    if (x && y && x->python == y->python && x->dtype() == y->dtype() && is_integer(x->dtype())) {
      const Expr chosen(*sign == '<' ? Prim::min : Prim::max, {x->expr, y->expr});
      best = Number{chosen.symbolic() ? Expr(e.simplify(*chosen.symbolic())) : chosen, x->python};
    } else {
      const Value chosen = e.flow().choose(
          e.truth(e.compare(sign, item, best)), [&] { return item; }, [&] { return best; });
      best = e.derivatives.empty() ? chosen : e.call("prelude.sharing_ties", {chosen, item, best});
    }
    if (is_number(best)) best = held_number(e, best);
  }
  return best;
}

bool is_instance(Evaluator& e, const Value& value, const Value& type) {
  if (const auto* several = type.items())
    return std::ranges::any_of(*several,
                               [&](const Value& one) { return is_instance(e, value, one); });
  if (!e.scope().library) e.inputs().require_no_subclass(value, "isinstance()");
  const bool users =
      type.as<Class>() || (type.as<HostObject>() && type.as<HostObject>()->type_name == "type");
  if (users && (!has_element_type(value) || type.as<Class>()))
    return e.classes().is_instance_of(value, type);
  if (has_element_type(value) && e.scope().library) return false;
  if (value.as<HostObject>() && e.scope().library &&
      e.host_classes().has_attribute(*value.as<HostObject>(), "__dataclass_fields__"))
    return false;
  // The host's object may be of any subclass.
  if (e.usable(value, "").as<HostObject>() || has_element_type(value) ||
      (is_container(value) && !has_value_type(value)))
    e.refuse("isinstance() cannot be compiled for {}; pass a flag instead", value);
  const std::optional<Number> number =
      is_number(value) ? std::optional(common_view(value)) : std::nullopt;
  if (const auto* dtype = type.as<DType>())
    return number && !number->python && number->dtype() == *dtype;
  const DType held = number ? number->dtype() : DType::u8;
  const bool numpy = number && !number->python;
  const auto sequence = [&](Sequence::Kind kind) {
    return value.as<Sequence>() && value.as<Sequence>()->kind == kind;
  };
  const std::map<std::string, bool> answers{
      {"builtins.bool", !numpy && held == DType::b8},
      {"builtins.int", !numpy && (held == DType::b8 || held == DType::i64)},
      {"builtins.float", held == DType::f64},
      {"builtins.complex", held == DType::c128},
      {"builtins.str", is_text(value)},
      {"builtins.dict", value.as<Dict>()},
      {"builtins.tuple", sequence(Sequence::Kind::tuple)},
      {"builtins.list", is_list(value)},
      {"builtins.slice", sequence(Sequence::Kind::slice)},
      {"builtins.range",
       value.as<Iterable>() && !value.as<Iterable>()->unspent && !value.as<Iterable>()->unrolled},
      {"numpy.number", numpy && held != DType::b8},
      {"numpy.complexfloating", numpy && is_complex(held)},
      {"numpy.ndarray", value.as<Array>()},
      {"numpy.generic", numpy},
      {"numpy.integer", numpy && is_integer(held)},
      {"numpy.floating", numpy && is_float(held)},
  };
  const auto answer = type.as<Builtin>() ? answers.find(type.as<Builtin>()->name) : answers.end();
  if (answer == answers.end())
    e.refuse("isinstance() cannot be compiled for {}; pass a flag instead", type);
  return answer->second;
}

Expr is_instance_on_path(Evaluator& e, const Value& value, const Value& type) {
  if (!value.as<Mixed>()) return Expr::condition(Sym::truth(is_instance(e, value, type)));
  Expr holds = Expr::condition(0);
  bool always = true;
  for (const Mixed::Case& c : value.as<Mixed>()->cases) {
    const Expr answer = is_instance_on_path(e, c.value, type);
    holds = holds | (c.when & answer);
    always = always && answer == Expr::condition(1);
  }
  return always ? Expr::condition(1) : holds;
}

std::string attribute_name(Evaluator& e, const Value& given) {
  const Value name = spelt_out(e, given);
  if (!name.as<std::string>()) e.wrong_type(name, "is not a fixed string");
  return *name.as<std::string>();
}

/// Only a running Python knows all the attributes of its types.
bool has_attribute(Evaluator& e, const Value& given, const Value& attribute) {
  const Value object = e.usable(given, "");
  const std::string name = attribute_name(e, attribute);
  if (const auto* host = object.as<HostObject>())
    return e.host_classes().has_attribute(*host, name);
  e.inputs().require_no_subclass(object, "hasattr()");
  const auto* number = object.as<Number>();
  const bool is_plain = object.items() && !e.classes().class_of(object);
  if (object.items() && name == "_fields") return !is_plain;
  const std::string type = object.is_none()     ? "NoneType"
                           : object.as<Array>() ? "ndarray"
                           : is_list(object)    ? "list"
                           : is_plain           ? "tuple"
                           : object.as<Dict>()  ? "dict"
                           : is_text(object)    ? "str"
                           : !number            ? ""
                           : number->python     ? format("python {}", numpy_name(number->dtype()))
                                                : numpy_name(number->dtype());
  if (type.empty() || e.request().host == nullptr)
    e.refuse("whether {} has the attribute '{}' cannot be compiled; use isinstance()", object,
             name);
  return e.request()
             .host->attribute(e.request().function.handle, format("<has>{}.{}", type, name))
             .scalar.integer != 0;
}

Value get_attribute(Evaluator& e, Args a) {
  const std::vector<Value>& otherwise = *a[2].items();
  if (otherwise.size() > 1) e.raise("TypeError", "getattr expected at most 3 arguments");
  if (!otherwise.empty() && !has_attribute(e, a[0], a[1])) return otherwise.front();
  return e.attribute(a[0], attribute_name(e, a[1]));
}

Value make_slice(Evaluator&, Args a) {
  std::vector<Value> parts = *a[0].items();
  if (parts.size() == 1) parts.insert(parts.begin(), Value());
  parts.resize(3);
  return Value::sequence(Sequence::Kind::slice, std::move(parts));
}

/// What is appended to in the list's stead.
Value end_of(Evaluator& e, const Value& list) {
  if (const auto* outer = list.as<OuterList>()) return e.changes().added_to(*outer);
  e.changes().plan_to_change(list, true);
  return list;
}

Value append(Evaluator& e, Args a) {
  e.lists().append(end_of(e, a[0]), a[1]);
  return {};
}

Value extend(Evaluator& e, Args a) {
  // The items are taken first, since they may be the list's own.
  e.lists().extend(end_of(e, a[0]), e.iterate(a[1].items() ? Value::tuple(*a[1].items()) : a[1]));
  return {};
}

Value make_list(Evaluator& e, Args a) { return e.lists().list_of(e.iterate(a[0])); }

Value get(Evaluator& e, Args a) {
  return e.flow().choose(
      e.truth(e.compare("in", a[1], a[0])), [&] { return e.subscript(a[0], a[1]); },
      [&] { return a[2]; });
}

/// A dict of fixed keys cannot lose one, but it may be asked for one that it lacks.
Value pop_absent(Evaluator& e, Args a) {
  if (e.truth(e.compare("in", a[1], a[0])) != Expr::condition(0) || a[2].items()->size() != 1)
    e.refuse("a key cannot be taken out of this dict; use get()");
  return a[2].items()->front();
}

/// For libraries: ends a rare path, whose result only Python can give.
Value beyond_limit(Evaluator& e, Args a) {
  if (e.request().may_replay) e.exceptions().leave_to_host();
  if (e.is_certain()) e.refuse("{}", *a[0].as<std::string>());
  e.raise(Check::limit, *a[0].as<std::string>());
}

Value dict_items(Evaluator& e, Args a) {
  return iterable(e.iterate(e.call("builtins.zip", {a[0], a[0].as<Dict>()->values})));
}

/// For libraries: item(0), item(1) and so on, each computed when a loop comes to it.
Value lazily(Evaluator& e, Args a) {
  const auto at = [&e, item = a[1]](const Sym& k) { return e.call(item, {{Value::integer(k)}}); };
  return iterable({e.index(a[0]), at, false});
}

Value sorted(Evaluator& e, Args a) {
  const Iterable all = e.iterate(a[0]);
  const Value items = e.few(all) ? Value::tuple(e.unpack(iterable(all))) : lasting(a[0], all);
  // A list is known by where it is made, and the result is made here too.
  e.callers.push_back({e.span, "the keys are computed here"});
  const Value keys = !a[1].is_none() ? e.call("builtins.map", {a[1], items}) : items;
  const Value list = e.lists().list_of(e.iterate(keys));
  const Value table =
      as_varying(list) ? as_varying(list)->flat().stacked() : e.call("numpy.array", {list});
  e.callers.pop_back();
  return e.lists().list_of(e.iterate(e.call("prelude.in_order", {items, table, a[2]})));
}

Value update(Evaluator& e, Args a) {
  for (const Value& source : a.subspan(1)) {
    if (is_container(a[0]) || is_container(source) || as_varying(source)) {
      if (a[0].as<Dict>()) e.lists().allow_any_key(*a[0].as<Dict>());
      const bool is_mapping = source.as<Dict>() || e.classes().has_method(source, "items");
      e.call("prelude.store_pairs",
             {a[0], is_mapping ? e.call(e.attribute(source, "items"), CallArguments{}) : source});
      continue;
    }
    for (const Value& pair : e.unpack(source.as<Dict>() ? dict_items(e, {&source, 1}) : source)) {
      const std::vector<Value> parts = e.unpack(pair);
      if (parts.size() != 2) e.raise("ValueError", "a dict is made of pairs");
      e.store_item(a[0], parts[0], parts[1]);
    }
  }
  return {};
}

Value make_dict(Evaluator& e, Args a) {
  Value dict = e.lists().new_mapping();
  update(e, std::vector{dict, a[0], a[1]});
  return dict;
}

const std::map<std::string_view, Intrinsic> table{
    {"builtins.range", {"*bounds", make_range}},
    {"builtins.len", {"obj, /", length}},
    {"builtins.reversed", {"sequence, /", reversed}},
    {"builtins.min", {"*args, key=None", [](Evaluator& e, Args a) { return extreme(e, a, "<"); }}},
    {"builtins.max", {"*args, key=None", [](Evaluator& e, Args a) { return extreme(e, a, ">"); }}},
    {"builtins.bool",
     {"x=False, /",
      [](Evaluator& e, Args a) -> Value {
        return Number{e.truth(a[0]), true};
      }}},
    {"builtins.divmod",
     {"a, b, /",
      [](Evaluator& e, Args a) {
        return Value::tuple({e.binary("//", a[0], a[1]), e.binary("%", a[0], a[1])});
      }}},
    {"builtins.tuple",
     {"iterable=(), /", [](Evaluator& e, Args a) { return Value::tuple(e.unpack(a[0])); }}},
    {"builtins.list", {"iterable=(), /", make_list}},
    {"builtins.dict", {"pairs=(), /, **items", make_dict}},
    {"builtins.getattr", {"object, name, /, *default", get_attribute}},
    {"builtins.hasattr",
     {"object, name, /",
      [](Evaluator& e, Args a) {
        return Value::boolean(Sym::truth(has_attribute(e, a[0], a[1])));
      }}},
    {"builtins._leave_to_host",
     {"", [](Evaluator& e, Args) -> Value { e.exceptions().leave_to_host(); }}},
    {"builtins._beyond_limit", {"message", beyond_limit}},
    {"builtins._lazily", {"count, item", lazily}},
    {"builtins.sorted", {"iterable, /, *, key=None, reverse=False", sorted}},
    {"builtins.callable",
     {"obj, /",
      [](Evaluator& e, Args a) {
        e.usable(a[0], "");
        if (a[0].as<HostObject>()) e.wrong_type(a[0], "may or may not be callable");
        return Value::boolean(Sym::truth(a[0].as<Function>() || a[0].as<Builtin>() ||
                                         a[0].as<DType>() || a[0].as<Class>() ||
                                         e.classes().has_method(a[0], "__call__")));
      }}},
    {"list.sort",
     {"self, /, *, key=None, reverse=False",
      [](Evaluator& e, Args a) {
        return e.call("prelude.overwrite", {a[0], sorted(e, a)});
      }}},
    {"dict.copy", {"self, /, **items", make_dict}},
    {"dict.update", {"self, pairs=(), /, **items", update}},
    {"builtins.slice", {"*args", make_slice}},
    {"builtins.isinstance",
     {"obj, kind, /",
      [](Evaluator& e, Args a) -> Value {
        return Number{is_instance_on_path(e, a[0], a[1]), true};
      }}},
    {"slice.range", {"self, length", slice_range}},
    {"slice.start.get",
     {"self", [](Evaluator&, Args a) { return a[0].as<Sequence>()->items->at(0); }}},
    {"slice.stop.get",
     {"self", [](Evaluator&, Args a) { return a[0].as<Sequence>()->items->at(1); }}},
    {"slice.step.get",
     {"self", [](Evaluator&, Args a) { return a[0].as<Sequence>()->items->at(2); }}},
    {"list.append", {"self, item, /", append}},
    {"list.extend", {"self, items, /", extend}},
    {"list.copy", {"self", make_list}},
    {"list.pop",
     {"self, index=-1, /", [](Evaluator& e, Args a) { return e.lists().pop(a[0], a[1]); }}},
    {"dict.get", {"self, key, default=None, /", get}},
    {"dict.pop", {"self, key, /, *default", pop_absent}},
    {"dict.keys", {"self", [](Evaluator& e, Args a) { return iterable(e.iterate(a[0])); }}},
    {"dict.values",
     {"self", [](Evaluator& e, Args a) { return iterable(e.iterate(a[0].as<Dict>()->values)); }}},
    {"dict.items", {"self", dict_items}},
};

const std::map<std::string_view, std::string_view> in_prelude{
    {"functools.partial", "partial"},
    {"functools.reduce", "reduce"},
    {"list.index", "index"},
    {"tuple.index", "index"},
    {"list.count", "count"},
    {"tuple.count", "count"},
    {"list.reverse", "reverse"},
    {"math.factorial", "factorial"},
    {"math.comb", "comb"},
    {"math.perm", "perm"},
    {"math.isclose", "isclose"},
    {"math.isqrt", "isqrt"},
    {"math.fsum", "fsum"},
    {"math.lcm", "lcm"},
    {"math.modf", "modf"},
    {"math.frexp", "frexp"},
    {"math.ldexp", "ldexp"},
    {"list.remove", "remove"},
    {"list.clear", "clear"},
    {"builtins.next", "first"},
    {"itertools.pairwise", "pairwise"},
    {"copy.copy", "copy"},
    {"copy.deepcopy", "deepcopy"},
    {"math.hypot", "hypot"},
    {"math.dist", "dist"},
    {"list.insert", "insert"},
    {"number.bit_length", "bit_length"},
    {"itertools.combinations", "combinations"},
    {"itertools.product", "product"},
};

}  // namespace

Functions::Definition Intrinsic::native() const {
  return Native{signature, [build = build](Tracer& tracer, Args values) {
                  return build(static_cast<Evaluator&>(tracer), values);
                }};
}

std::optional<Functions::Definition> python_definition(const std::string& qualified) {
  if (auto found = iterator_definition(qualified)) return found;
  if (auto found = container_definition(qualified)) return found;
  if (auto found = callback_definition(qualified)) return found;
  if (auto found = value_type_definition(qualified)) return found;
  if (auto found = top_level_definition(qualified)) return found;
  if (const auto found = table.find(qualified); found != table.end()) return found->second.native();
  if (const auto found = in_prelude.find(qualified); found != in_prelude.end())
    return Value(Builtin{format("prelude.{}", found->second)});
  if (auto found = number_definition(qualified)) return found;
  if (qualified.starts_with("math.")) return math_definition(qualified.substr(5));
  if (auto found = text_definition(qualified)) return found;
  return named_tuple_definition(qualified);
}

}  // namespace triode::python

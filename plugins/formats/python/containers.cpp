// Tuples, lists and dicts.
//
// A plain list is edited while compiling, which is right only if the edit happens exactly when
// the list was made. Any other edit asks for a loop to be unrolled or for the list to grow.

#include "evaluator.hpp"
#include "numbers/mixed.hpp"
#include "numbers/operands.hpp"
#include "text.hpp"

namespace triode::python {
namespace {

/// How many items are worth unrolling to avoid a list of arrays that might differ in shape.
constexpr std::int64_t ragged_limit = 32;
constexpr std::int64_t last_resort_limit = 4096;

bool is_slice(const Value& key) { return key.as<Sequence>() && !key.items(); }

Value dict_with(std::vector<std::string> keys, Value values) {
  const auto dict = std::make_shared<Dict>();
  dict->keys = std::move(keys);
  dict->values = std::move(values);
  return std::shared_ptr<Object>(dict);
}

}  // namespace

const Dict* dict_of(const Value& value) {
  return (value.as<Instance>() ? value.as<Instance>()->fields : value).as<Dict>();
}

const std::vector<Value>* parts_of(const Value& value) {
  if (const auto* sequence = value.as<Sequence>()) return sequence->items.get();
  return dict_of(value) ? dict_of(value)->values.items() : nullptr;
}

bool is_list(const Value& value) {
  return as_growing(value) || (value.items() && value.as<Sequence>()->kind == Sequence::Kind::list);
}

bool Evaluator::alike(const Value& a, const Value& b) const {
  if (!parts_of(b) || parts_of(a)->size() != parts_of(b)->size() || class_of(a) != class_of(b))
    return false;
  if (dict_of(a)) return dict_of(b) && dict_of(a)->keys == dict_of(b)->keys;
  return b.as<Sequence>() && a.as<Sequence>()->kind == b.as<Sequence>()->kind;
}

Value Evaluator::rebuild(const Value& model, std::vector<Value> parts) {
  const std::shared_ptr<const Class> type = class_of(model);
  if (const Dict* dict = dict_of(model)) {
    const Value fields =
        dict_with(dict->keys, Value::sequence(Sequence::Kind::list, std::move(parts)));
    return type ? make_object<Instance>(type, fields) : fields;
  }
  Value result = Value::sequence(model.as<Sequence>()->kind, std::move(parts));
  if (type) named_tuples_[result.as<Sequence>()->items] = type;
  return result;
}

void Evaluator::seal(const Value& value) {
  if (const auto* array = value.as<Array>()) joined_.push_back(*array);
  const auto* sequence = (dict_of(value) ? dict_of(value)->values : value).as<Sequence>();
  if (sequence == nullptr) return;
  if (const auto made = lists_.find(sequence->items); made != lists_.end())
    made->second.readers.freeze();
}

/// Empty in a library, all of whose code has its caller's position.
std::string Evaluator::site_here() const {
  if (scope().library) return "";
  std::string site = format("{}+{}", span, span.length);
  for (const Remark& caller : callers) site += format(" {}+{}", caller.where, caller.where.length);
  return site;
}

ListPlan* Evaluator::plan_here() { return scope().library ? nullptr : &plan_.lists[site_here()]; }

Value Evaluator::plain_list(std::vector<Value> items, ListPlan* plan) {
  Value list = Value::sequence(Sequence::Kind::list, std::move(items));
  lists_.emplace(list.as<Sequence>()->items, MadeList{context_, plan, site_here()});
  return list;
}

/// Gives a new dict or plain list cells, if an earlier attempt has found that it needs them.
Value Evaluator::track(Value holder) {
  const Value& list = holder.items() ? holder : dict_of(holder)->values;
  MadeList& made = lists_.at(list.as<Sequence>()->items);
  made.has_cells = plan_.with_cells.contains(made.site);
  if (made.has_cells) holders_.push_back(holder);
  return holder;
}

Value Evaluator::new_list(std::vector<Value> items) {
  ListPlan* plan = plan_here();
  if (!plan || plan->mode != ListPlan::Mode::growing)
    return track(plain_list(std::move(items), plan));
  Value list = make_object<GrowingList>(*this, *plan);
  for (const Value& item : items) append(list, item);
  return list;
}

Value Evaluator::list_of(const Iterable& items) {
  Value list = new_list({});
  extend(list, items);
  if (auto* growing = as_growing(list)) growing->fix_length(items.length);
  return list;
}

Value Evaluator::new_dict() { return track(dict_with({}, plain_list({}, nullptr))); }

void Evaluator::needs_growing(const Value& list, std::string reason) {
  ListPlan* plan = lists_.at(list.as<Sequence>()->items).plan;
  if (plan == nullptr) refuse_unless_unrolled(std::move(reason));
  throw NeedsGrowing(diagnostic(std::move(reason)), *plan);
}

/// Before a plain list takes the items one by one, which specialises the program on their number.
void Evaluator::prefer_growing(const Value& list, const Iterable& items) {
  const auto made = lists_.find(list.as<Sequence>()->items);
  if (made == lists_.end() || !made->second.plan || few(items)) return;
  const ListPlan& plan = *made->second.plan;
  const std::int64_t limit = plan.objection ? last_resort_limit : ragged_limit;
  if (plan.mode == ListPlan::Mode::plain ||
      example(simplify(items.length)).value_or(limit + 1) > limit)
    needs_growing(
        list, format("these items are too many to unroll (the limit is {}); use an array", limit));
}

std::vector<Value>& Evaluator::edit(const Value& list, bool resize) {
  const auto found = lists_.find(list.as<Sequence>()->items);
  if (found == lists_.end() || found->second.readers.frozen())
    refuse_unless_unrolled(
        "this list, dict or object cannot be changed, because it comes from outside or is one of "
        "several that a variable may hold; change a copy of it");
  const MadeList& made = found->second;
  const auto left = [&](const Join* join) { return join->reached_since(made.born); };
  if (made.context != context_ || std::ranges::any_of(open_joins, left)) {
    // A list that can grow is better off so, since any index will then do.
    const bool assigned = !resize && !made.site.empty() && made.born.follows(fence_) &&
                          made.context != prologue_ &&
                          (!made.plan || made.plan->mode == ListPlan::Mode::unrolled);
    if (assigned && plan_.with_cells.insert(made.site).second) throw Replan();
    if (!assigned)
      needs_growing(list,
                    "a dict or an object cannot gain an item in a long loop or depending on data; "
                    "give it all its items beforehand");
  }
  if (resize && made.readers.any())
    refuse(
        "a list or dict cannot change its length in a loop over itself, or while a view or an "
        "iterator of it is kept; loop over a copy");
  return *found->first;
}

void Evaluator::append(const Value& list, const Value& item) {
  if (auto* growing = as_growing(list)) return growing->append(item);
  std::vector<Value>& items = edit(list, true);
  items.push_back(settled(item));
}

void Evaluator::extend(const Value& list, const Iterable& items) {
  if (as_growing(list) && !items.unrolled) {
    settle();
    return nest(Nest::Kind::loop, {items.length}, {}, [&](const Index& index) {
      const Setting inside(context_, block());
      const Setting fenced(fence_, Birth());
      const Setting parted(last_parting_, Birth());
      append(list, items.at(index[0]));
    });
  }
  if (!as_growing(list)) prefer_growing(list, items);
  for (const Value& item : unpack(make_object<Iterable>(items))) append(list, item);
}

Value Evaluator::pop(const Value& list, const Value& key) {
  if (auto* growing = as_growing(list)) {
    return index(key) == -1 ? growing->pop() : call("prelude.take_out", {list, key});
  }
  std::vector<Value>& items = edit(list, true);
  const Value given = Value::integer(index(key));
  if (!example(index(given)))
    needs_growing(list, "this index must be known when compiling; use an array");
  const std::size_t k = position(items, given);
  Value item = items[k];
  items.erase(items.begin() + k);
  return item;
}

std::size_t Evaluator::position(const std::vector<Value>& items, const Value& key) {
  const std::optional<std::int64_t> given = pin(index(key));
  if (!given)
    refuse_unless_unrolled(
        "the index into this tuple or list must be known when compiling; make it an array");
  const std::int64_t k = *given < 0 ? *given + std::ssize(items) : *given;
  if (k < 0 || k >= std::ssize(items)) raise("IndexError", "tuple or list index out of range");
  return k;
}

Sym Evaluator::position(GrowingList& list, const Value& key) {
  const Sym k = index(key);
  const Sym length = list.length();
  Sym plain = assure(k >= 0) ? k : select(k >= 0, k, k + length);
  require(plain >= 0 && plain < length, "IndexError", "list index out of range");
  return plain;
}

Value Evaluator::slice_of(const Value& sequence, const Value& slice) {
  const Iterable all = iterate(sequence);
  const Iterable range = iterate(call("slice.range", {slice, Value::integer(all.length)}));
  const Iterable chosen(
      range.length, [&](const Sym& k) { return all.at(index(range.at(k))); }, all.unrolled);
  return is_list(sequence) ? list_of(chosen) : Value::tuple(unpack(make_object<Iterable>(chosen)));
}

Value Evaluator::item_of(const std::vector<Value>& items, const Value& key) {
  // Numbers of one type can be a table, and then the index may be anything.
  const Value k = Value::integer(index(key));
  const auto like_first = [&](const Value& item) {
    const auto* number = item.as<Number>();
    const auto* first = items.front().as<Number>();
    return number && number->python == first->python && number->dtype() == first->dtype();
  };
  const bool fixed = k.as<Number>()->expr.constant() || items.empty();
  const bool is_table =
      !fixed && items.front().as<Number>() && std::ranges::all_of(items, like_first);
  if (!fixed && !is_table && !example(index(k)) && std::ranges::all_of(items, is_number)) {
    const Sym given = index(k);
    const Sym size = std::ssize(items);
    require(-size <= given && given < size, "IndexError", "tuple or list index out of range");
    Mixed::Cases cases;
    for (const Value& item : items)
      cases.push_back({Expr::condition(equal(mod(given, size), std::ssize(cases))), item});
    return choose_among(*this, cases, [](const Mixed::Case& c) { return c.value; });
  }
  if (!is_table) return usable(items.at(position(items, k)), "");
  const Value element = subscript(call("numpy.array", {Value::tuple(items)}), k);
  return Number{element.as<Number>()->expr, items.front().as<Number>()->python};
}

/// Of a key that depends on data, the options before `option` have been ruled out.
Value Evaluator::entry_of(const Dict& dict, const Value& key, std::size_t option) {
  if (const auto* choice = key.as<Choice>()) {
    const auto here = [&] { return entry_of(dict, choice->options[option]); };
    if (option + 1 == choice->options.size()) return here();
    return choose(choice->is(option), here, [&] { return entry_of(dict, key, option + 1); });
  }
  if (key.as<Text>() || key.as<MaybeNone>()) return entry_of(dict, spelt_out(*this, present(key)));
  require_known(key);
  const auto* text = key.as<std::string>();
  if (key.as<HostObject>()) wrong_type(key, "cannot be a key");
  if (!text || !dict.find(*text)) raise("KeyError", text ? *text : to_string(key));
  return usable(*dict.find(*text), *text);
}

Value Evaluator::subscript(const Value& object, const Value& key) {
  if (object.as<MaybeNone>()) return subscript(present(object), key);
  if (has_method(object, "__getitem__")) return call(attribute(object, "__getitem__"), {{key}});
  if (const auto* mixed = object.as<Mixed>())
    return by_cases(*this, *mixed, {object, key}, false,
                    [&](const std::vector<Value>& a) { return subscript(a[0], a[1]); });
  if (object.as<Array>() || (object.as<Number>() && !object.as<Number>()->python)) {
    Value element = call("numpy.ndarray.__getitem__", {object, key});
    note_subscript(*this, key);
    return element;
  }
  if (const auto* named = object.as<Builtin>()) return call(named->name + ".__getitem__", {key});
  if (const auto* dtype = object.as<DType>()) return dialect_.array_type(*dtype, key);
  if (const auto* dict = object.as<Dict>()) return entry_of(*dict, key);
  if (object.as<std::string>()) {
    const Value part = subscript(Value::tuple(unpack(object)), key);
    return part.items() ? concatenated(*this, *part.items()) : part;
  }
  if (is_slice(key) && (object.items() || as_growing(object))) return slice_of(object, key);
  if (const auto* items = object.items()) return item_of(*items, key);
  if (auto* list = as_growing(object)) return list->get(position(*list, key));

  const auto* range = object.as<Iterable>();
  if (!range || range->unspent || range->unrolled || is_slice(key))
    wrong_type(object, "is not subscriptable");
  const Sym given = index(key);
  const Sym k = select(given >= 0, given, given + range->length);
  require(k >= 0 && k < range->length, "IndexError", "range object index out of range");
  return range->at(k);
}

void Evaluator::store_item(const Value& object, const Value& key, const Value& value) {
  if (object.as<MaybeNone>() || key.as<Text>()) {
    store_item(present(object), spelt_out(*this, key), value);
  } else if (const auto* mixed = object.as<Mixed>()) {
    by_cases(*this, *mixed, {object, key, value}, false, [&](const std::vector<Value>& a) {
      store_item(a[0], a[1], a[2]);
      return Value();
    });
  } else if (object.as<Array>()) {
    call("numpy.ndarray.__setitem__", {object, key, value});
  } else if (has_method(object, "__setitem__")) {
    call(attribute(object, "__setitem__"), {{key, value}});
  } else if (const auto* choice = key.as<Choice>(); choice && object.as<Dict>()) {
    for (std::size_t k = 0; k < choice->options.size(); ++k)
      fork(choice->is(k), [&](bool chosen) {
        if (chosen) store_item(object, choice->options[k], value);
        return Bindings{};
      });
  } else if (const auto* dict = object.as<Dict>()) {
    const auto* text = key.as<std::string>();
    if (text == nullptr)
      refuse("the keys of a dict must be fixed strings, not {}; use an array", key);
    std::vector<Value>& values = edit(dict->values, !dict->find(*text));
    const std::size_t k = std::ranges::find(dict->keys, *text) - dict->keys.begin();
    if (k == dict->keys.size()) dict->keys.push_back(*text);
    values.resize(dict->keys.size());
    values[k] = settled(value);
  } else if (!is_list(object)) {
    wrong_type(object, "does not support item assignment");
  } else if (is_slice(key)) {
    refuse("a slice of a list cannot be assigned; make a new list");
  } else if (auto* list = as_growing(object)) {
    list->set(position(*list, key), value);
  } else {
    std::vector<Value>& items = edit(object, false);
    const Value k = Value::integer(index(key));
    if (!example(index(k)))
      needs_growing(object, "this index must be known when compiling; use an array");
    items[position(items, k)] = settled(value);
  }
}

}  // namespace triode::python

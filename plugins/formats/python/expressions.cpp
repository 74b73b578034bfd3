// Expressions, other than calls and arithmetic.

#include <charconv>

#include "evaluator.hpp"

namespace triode::python {
namespace {

constexpr std::int64_t unpack_limit = 4096;

Value boolean(const Expr& holds) { return Number{holds, true}; }

}  // namespace

Value Evaluator::evaluate(const Node& node) {
  const Setting where(span, span_of(node));
  return evaluate_here(node);
}

Value Evaluator::evaluate_here(const Node& node) {
  const auto optional = [&](const Node& part) { return part ? evaluate(part) : Value(); };
  switch (node.kind) {
    case Kind::name: return lookup(node.text);
    case Kind::attribute: return attribute(evaluate(node[0]), node.text);
    case Kind::subscript: {
      const Value object = evaluate(node[0]);
      return subscript(object, evaluate(node[1]));
    }
    case Kind::slice:
      return Value::sequence(Sequence::Kind::slice,
                             {optional(node[0]), optional(node[1]), optional(node[2])});
    case Kind::call: {
      const Value callee = evaluate(node[0]);
      return call(callee, arguments_of(node));
    }
    case Kind::unary: {
      if (node.text == "not") return boolean(~test(node[0]));
      const Value operand = evaluate(node[0]);
      if (const auto* number = operand.as<Number>(); number && number->python)
        return python_unary(*this, node.text, *number);
      return call(node.text == "-"   ? "numpy.negative"
                  : node.text == "+" ? "numpy.positive"
                                     : "numpy.invert",
                  {operand});
    }
    case Kind::binary: {
      const Value left = evaluate(node[0]);
      return binary(node.text, left, evaluate(node[1]));
    }
    case Kind::logical: return logical(node, 0, false);
    case Kind::compare: return chain(node, 1, evaluate(node[0]));
    case Kind::conditional:
      return choose(
          test(node[0]), [&] { return evaluate(node[1]); }, [&] { return evaluate(node[2]); });
    case Kind::tuple: return Value::tuple(elements(node));
    case Kind::list: return new_list(elements(node));
    case Kind::dict: {
      const auto dict = std::make_shared<Dict>();
      dict->values = new_list({});
      const Value result = std::shared_ptr<Object>(dict);
      for (const Node& pair : node.children) {
        if (!pair[0]) refuse("'**' cannot be used in a dict; assign its items one by one");
        const Value key = evaluate(pair[0]);
        store_item(result, key, evaluate(pair[1]));
      }
      return result;
    }
    case Kind::comprehension: return comprehension(node);
    case Kind::lambda: return define(node);
    default: return literal(node);
  }
}

Value Evaluator::literal(const Node& node) {
  switch (node.kind) {
    case Kind::none: return {};
    case Kind::ellipsis: return Ellipsis{};
    case Kind::boolean: return Value::boolean(node.text == "True");
    case Kind::string: return node.text;
    case Kind::integer: {
      std::int64_t value = 0;
      if (std::from_chars(node.text.data(), node.text.data() + node.text.size(), value).ec !=
          std::errc())
        refuse("this integer needs more than 64 bits; write it as a float");
      return Value::integer(value);
    }
    case Kind::floating:
    case Kind::imaginary: {
      // from_chars ignores the locale, and strtod knows which way a literal is out of range.
      double value = 0;
      if (std::from_chars(node.text.data(), node.text.data() + node.text.size(), value).ec !=
          std::errc())
        value = std::strtod(node.text.c_str(), nullptr);
      if (node.kind == Kind::floating) return Value::real(value);
      return Number{Expr(Scalar{DType::c128, 0, 0, value}), true};
    }
    case Kind::named: refuse("':=' cannot be compiled; assign in a statement of its own");
    case Kind::yield: refuse("a generator cannot be compiled; return a list or an array");
    case Kind::set: refuse("a set cannot be compiled; use a tuple");
    case Kind::fstring: refuse("an f-string can be compiled only as the message of an exception");
    default: refuse("this expression cannot be compiled; move it out of the compiled function");
  }
}

std::vector<Value> Evaluator::elements(const Node& node) {
  std::vector<Value> items;
  for (const Node& element : node.children) {
    if (element.kind != Kind::starred) {
      items.push_back(evaluate(element));
      continue;
    }
    for (const Value& item : unpack(evaluate(element[0]))) items.push_back(item);
  }
  return items;
}

Value Evaluator::new_list(std::vector<Value> items) {
  Value list = Value::sequence(Sequence::Kind::list, std::move(items));
  lists_[list.as<Sequence>()->items] = context_;
  return list;
}

std::vector<Value>& Evaluator::edit(const Value& list) {
  const auto made = lists_.find(list.as<Sequence>()->items);
  if (made == lists_.end())
    refuse("this list or dict cannot be changed; only one that the function has just made can");
  if (made->second != context_)
    refuse_unless_unrolled(
        "a list or dict cannot be changed in a long loop, or depending on data; fill an array "
        "instead");
  return *made->first;
}

Expr Evaluator::truth(const Value& value) {
  if (const auto* number = value.as<Number>()) return number->expr.cast(DType::b8);
  if (value.as<Array>()) return truth(call("numpy.ndarray.__bool__", {value}));
  if (const auto* items = value.items()) return Expr::condition(!items->empty());
  if (const auto* text = value.as<std::string>()) return Expr::condition(!text->empty());
  if (const auto* dict = value.as<Dict>()) return truth(dict->values);
  if (const auto* range = value.as<Iterable>()) return Expr::condition(range->length > 0);
  return Expr::condition(!value.is_none());
}

Expr Evaluator::test(const Node& node) {
  const Setting where(span, span_of(node));
  return truth(node.kind == Kind::logical ? logical(node, 0, true) : evaluate_here(node));
}

/// In a test only the truth of the operands matters, so they need not have one type.
Value Evaluator::logical(const Node& node, std::size_t from, bool as_test) {
  const Value first = as_test ? boolean(test(node[from])) : evaluate(node[from]);
  if (from + 1 == node.size()) return first;
  const bool all = node.text == "and";
  const auto rest = [&] { return logical(node, from + 1, as_test); };
  const auto stop = [&]() -> Value {
    const auto* number = first.as<Number>();
    return number && number->dtype() == DType::b8 ? Number{Expr::condition(!all), number->python}
                                                  : first;
  };
  return choose(all ? truth(first) : ~truth(first), rest, stop);
}

Value Evaluator::chain(const Node& node, std::size_t from, const Value& left) {
  const Value right = evaluate(node[from][0]);
  const Value result = compare(node[from].text, left, right);
  if (from + 1 == node.size()) return result;
  const bool python = result.as<Number>() && result.as<Number>()->python;
  return choose(
      truth(result), [&] { return chain(node, from + 1, right); },
      [&] {
        return Value(Number{Expr::condition(0), python});
      });
}

void Evaluator::comprehend(const Node& node, std::size_t clause, std::vector<Value>& items) {
  if (clause == node.size()) return items.push_back(settled(evaluate(node[0])));
  for (const Value& item : unpack(evaluate(node[clause][1]))) {
    assign(node[clause][0], item);
    const auto passes = [&](const Node& condition) {
      const Expr holds = test(condition);
      const std::optional<bool> known = holds.symbolic() ? decide(*holds.symbolic()) : std::nullopt;
      if (!known) refuse("a comprehension cannot be filtered by data; index an array with a mask");
      return *known;
    };
    const auto& parts = node[clause].children;
    if (std::all_of(parts.begin() + 2, parts.end(), passes)) comprehend(node, clause + 1, items);
  }
}

Value Evaluator::comprehension(const Node& node) {
  if (node.text == "set" || node.text == "dict")
    refuse("a {} comprehension cannot be compiled; use a list", node.text);
  Scope& inner = scopes_.emplace_back(Scope{.parent = &scope(), .library = scope().library});
  const Setting inside(frame_->scope, &inner);
  std::vector<Value> items;
  comprehend(node, 1, items);
  return new_list(std::move(items));
}

Sym Evaluator::index(const Value& value) {
  if (const auto* array = value.as<Array>(); array && array->rank() == 0)
    return index(subscript(value, Value::tuple(std::vector<Value>{})));
  const auto* number = value.as<Number>();
  if (number == nullptr || is_inexact(number->dtype()))
    raise("TypeError", format("{} cannot be interpreted as an integer", value));
  return symbol(number->expr);
}

Iterable Evaluator::iterate(const Value& value) {
  if (const auto* iterable = value.as<Iterable>()) return *iterable;
  if (const auto* items = value.items())
    return {std::ssize(*items), [all = *items](const Sym& k) { return all.at(k.offset()); }, true};
  if (const auto* dict = value.as<Dict>())
    return iterate(Value::tuple(std::vector<Value>(dict->keys.begin(), dict->keys.end())));
  if (const auto* text = value.as<std::string>())
    return {std::ssize(*text), [all = *text](const Sym& k) { return all.substr(k.offset(), 1); },
            true};
  const auto* array = value.as<Array>();
  if (array == nullptr || array->rank() == 0)
    raise("TypeError", format("{} is not iterable", value));
  store(*array);
  return {array->shape()[0],
          [this, value](const Sym& k) { return subscript(value, Value::integer(k)); }, false};
}

std::vector<Value> Evaluator::unpack(const Value& value) {
  if (const auto* items = value.items()) return *items;
  const Iterable all = iterate(value);
  const std::optional<std::int64_t> count = pin(all.length);
  if (!count)
    refuse_unless_unrolled(
        "the number of items here must be known when compiling; use a "
        "loop or an array expression");
  if (*count > unpack_limit)
    refuse("{} items are too many to unroll (the limit is {}); use a loop or an array expression",
           *count, unpack_limit);
  std::vector<Value> items;
  for (std::int64_t k = 0; k < *count; ++k) items.push_back(all.at(k));
  return items;
}

std::size_t Evaluator::position(const std::vector<Value>& items, const Value& key) {
  const std::optional<std::int64_t> given = pin(index(key));
  if (!given)
    refuse_unless_unrolled(
        "the index into this tuple or list must be known when "
        "compiling; make it an array");
  const std::int64_t k = *given < 0 ? *given + std::ssize(items) : *given;
  if (k < 0 || k >= std::ssize(items)) raise("IndexError", "tuple or list index out of range");
  return k;
}

Value Evaluator::subscript(const Value& object, const Value& key) {
  if (object.as<Array>() || (object.as<Number>() && !object.as<Number>()->python))
    return call("numpy.ndarray.__getitem__", {object, key});
  if (const auto* named = object.as<Builtin>()) return call(named->name + ".__getitem__", {key});
  if (const auto* dict = object.as<Dict>()) {
    const auto* text = key.as<std::string>();
    const auto found = text ? std::ranges::find(dict->keys, *text) : dict->keys.end();
    if (found == dict->keys.end()) raise("KeyError", text ? *text : to_string(key));
    return usable(dict->values.items()->at(found - dict->keys.begin()), *text);
  }
  const auto* items = object.items();
  if (items == nullptr) raise("TypeError", format("{} is not subscriptable", object));

  if (const auto* slice = key.as<Sequence>(); slice && slice->kind == Sequence::Kind::slice) {
    std::vector<Value> chosen;
    const Value range = call("slice.range", {key, Value::integer(std::ssize(*items))});
    for (const Value& k : unpack(range)) chosen.push_back(items->at(position(*items, k)));
    const bool list = object.as<Sequence>()->kind == Sequence::Kind::list;
    return list ? new_list(std::move(chosen)) : Value::tuple(std::move(chosen));
  }
  // Numbers of one type can be a table, and then the index may be anything.
  const Value k = Value::integer(index(key));
  const auto alike = [&](const Value& item) {
    const auto* number = item.as<Number>();
    const auto* first = items->front().as<Number>();
    return number && number->python == first->python && number->dtype() == first->dtype();
  };
  if (k.as<Number>()->expr.constant() || items->empty() || !std::ranges::all_of(*items, alike))
    return usable(items->at(position(*items, k)), "");
  const Value element = subscript(call("numpy.array", {object}), k);
  return Number{element.as<Number>()->expr, items->front().as<Number>()->python};
}

void Evaluator::store_item(const Value& object, const Value& key, const Value& value) {
  if (object.as<Array>()) {
    call("numpy.ndarray.__setitem__", {object, key, value});
  } else if (const auto* dict = object.as<Dict>()) {
    if (!key.as<std::string>()) refuse("the keys of a dict must be strings, not {}", key);
    std::vector<Value>& values = edit(dict->values);
    auto& keys = dict->keys;
    const std::size_t k = std::ranges::find(keys, *key.as<std::string>()) - keys.begin();
    if (k == keys.size()) keys.push_back(*key.as<std::string>());
    values.resize(keys.size());
    values[k] = settled(value);
  } else if (object.items() && object.as<Sequence>()->kind == Sequence::Kind::list) {
    edit(object)[position(*object.items(), key)] = settled(value);
  } else {
    raise("TypeError", format("{} does not support item assignment", object));
  }
}

}  // namespace triode::python

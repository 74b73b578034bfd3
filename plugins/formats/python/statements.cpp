// Simple statements.

#include "evaluator.hpp"

namespace triode::python {
namespace {

/// Inlining and unrolling multiply statements, and this is far beyond what real programs reach.
constexpr std::int64_t statement_limit = 200000;

std::string target_name(const Node& target) {
  if (target.kind == Kind::subscript) return target_name(target[0]) + "_new";
  return target.kind == Kind::name || target.kind == Kind::attribute ? target.text : "t";
}

const char* unsupported(Kind kind) {
  switch (kind) {
    case Kind::try_: return "'try' cannot be compiled; catch the exception around the call instead";
    case Kind::global:
    case Kind::nonlocal:
      return "a variable of another scope cannot be rebound; return the value, or write into an "
             "array";
    case Kind::class_:
      return "a class cannot be defined here; make the object outside and pass it in";
    case Kind::match: return "'match' cannot be compiled; use 'if' and 'elif'";
    default: return "this statement cannot be compiled; move it out of the compiled function";
  }
}

}  // namespace

void Evaluator::execute(const Node& statement) {
  if (statement.kind == Kind::block) {
    for (const Node& next : statement.children) execute(next);
    return;
  }
  const Setting where(span, span_of(statement));
  if (++statements_ > statement_limit)
    refuse(
        "this program unrolls to more than {} statements; loop over a range or an array "
        "rather than over a tuple or a list",
        statement_limit);
  switch (statement.kind) {
    case Kind::pass: return;
    case Kind::expression: evaluate(statement[0]); return;
    case Kind::assign:
    case Kind::annotated: {
      if (!statement.children.back()) return;
      const Setting name(hint, scope().library ? hint : target_name(statement[0]));
      const Value value = evaluate(statement.children.back());
      const std::size_t targets = statement.kind == Kind::assign ? statement.size() - 1 : 1;
      for (std::size_t k = 0; k < targets; ++k) assign(statement[k], value);
      return;
    }
    case Kind::update: return update(statement);
    case Kind::if_: return if_statement(statement);
    case Kind::for_:
    case Kind::while_: return loop_statement(statement);
    case Kind::break_:
    case Kind::continue_: {
      Target* target = statement.kind == Kind::break_ ? frame_->on_break : frame_->on_continue;
      if (target == nullptr) refuse("syntax error: this is not inside a loop");
      jump(*target);
    }
    case Kind::return_: return finish_with(statement[0] ? evaluate(statement[0]) : Value());
    case Kind::raise:
      if (!statement[0]) refuse("{}", unsupported(Kind::try_));
      return throw_exception(statement[0], "", Expr::condition(0));
    case Kind::assert_: return throw_exception(statement[1], "AssertionError", test(statement[0]));
    case Kind::function: return bind(statement.text, define(statement));
    case Kind::import:
    case Kind::import_from: return import(statement);
    case Kind::del:
      for (const Node& target : statement.children) {
        if (target.kind != Kind::name) refuse("only a variable can be deleted");
        scope().variables.erase(target.text);
      }
      return;
    case Kind::with:
      for (const Node& item : statement[0].children) {
        const Value manager = item[0].kind == Kind::call ? evaluate(item[0][0]) : Value();
        // Warnings are not reproduced, so there is nothing for it to silence.
        if (!manager.as<Builtin>() || manager.as<Builtin>()->name != "numpy.errstate")
          refuse(
              "'with' can be compiled only for np.errstate; move it out of the compiled function");
      }
      return execute(statement[1]);
    case Kind::global:
      if (std::ranges::none_of(statement.children,
                               [&](auto& n) { return scope().locals.contains(n.text); }))
        return;
      [[fallthrough]];
    default: refuse("{}", unsupported(statement.kind));
  }
}

/// A value that can be kept: arrays have their storage, and numbers have been worked out.
Value Evaluator::settled(const Value& value) {
  if (const auto* array = value.as<Array>()) store(*array);
  if (const auto* items = value.items())
    for (const Value& item : *items) settled(item.as<Number>() ? Value() : item);
  const auto* number = value.as<Number>();
  if (number == nullptr || number->expr.load()) return value;
  return Number{hold(number->expr), number->python};
}

void Evaluator::bind(const std::string& name, const Value& value) {
  const Setting named(hint, scope().library ? hint : name);
  scope().variables[name] = settled(value);
}

void Evaluator::assign(const Node& target, const Value& value) {
  if (target.kind == Kind::name) return bind(target.text, value);
  const Setting where(span, span_of(target));
  if (target.kind == Kind::subscript) {
    const Value object = evaluate(target[0]);
    return store_item(object, evaluate(target[1]), value);
  }
  if (target.kind == Kind::attribute)
    refuse("an attribute cannot be assigned; write into it with [...], or return the new value");

  std::vector<Value> items = unpack(value);
  const auto star = std::ranges::find(target.children, Kind::starred, &Node::kind);
  const bool starred = star != target.children.end();
  if (starred ? items.size() + 1 < target.size() : items.size() != target.size())
    raise("ValueError", format("{} values to unpack (expected {}, got {})",
                               items.size() < target.size() ? "not enough" : "too many",
                               target.size() - (starred ? 1 : 0), items.size()));
  if (starred) {
    const auto begin = items.begin() + (star - target.children.begin());
    const auto end = items.end() - (target.children.end() - star - 1);
    const Value rest = new_list({begin, end});
    items.insert(items.erase(begin, end), rest);
  }
  for (std::size_t k = 0; k < items.size(); ++k)
    assign(target[k].kind == Kind::starred ? target[k][0] : target[k], items[k]);
}

void Evaluator::update(const Node& statement) {
  const Node& target = statement[0];
  const Setting name(hint, scope().library ? hint : target_name(target));
  const bool element = target.kind == Kind::subscript;
  const Value object = element ? evaluate(target[0]) : Value();
  const Value key = element ? settled(evaluate(target[1])) : Value();
  const Value old = element ? subscript(object, key) : evaluate(target);
  const Value operand = evaluate(statement[1]);

  if (old.items() && old.as<Sequence>()->kind == Sequence::Kind::list && statement.text == "+") {
    call("list.extend", {old, operand});
    return;
  }
  if (!old.as<Array>()) {
    const Value result = binary(statement.text, old, operand);
    return element ? store_item(object, key, result) : assign(target, result);
  }
  binary(statement.text + "=", old, operand);
  // A view has been updated in place, but an index that holds arrays made a copy.
  const auto copies = [](const Value& part) { return part.as<Array>() || part.items(); };
  const bool tuple = key.items() && key.as<Sequence>()->kind == Sequence::Kind::tuple;
  if (object.as<Array>() && (tuple ? std::ranges::any_of(*key.items(), copies) : copies(key)))
    store_item(object, key, old);
}

/// Raises `exception` unless the condition holds. With a `type`, the node is just the message.
void Evaluator::throw_exception(const Node& exception, const std::string& type,
                                const Expr& unless) {
  if (unless.symbolic() && assure(*unless.symbolic())) return;
  std::string name = type;
  const Node* message = &exception;
  if (type.empty()) {
    const bool called = exception.kind == Kind::call;
    const Value kind = evaluate(called ? exception[0] : exception);
    if (!kind.as<Builtin>())
      refuse("only built-in exceptions can be raised here, not {}; raise a ValueError, say", kind);
    name = kind.as<Builtin>()->name.substr(kind.as<Builtin>()->name.rfind('.') + 1);
    message = called && exception.size() > 1 ? &exception[1] : nullptr;
  }

  const auto fails = [&] {
    std::string text;
    std::vector<Expr> values;
    const std::function<void(const Value&)> show = [&](const Value& value) {
      if (const auto* number = value.as<Number>()) {
        text += "{}";
        values.push_back(number->expr);
      } else if (const auto* items = value.items()) {
        text += "(";
        for (const Value& item : *items) {
          if (&item != items->data()) text += ", ";
          show(item);
        }
        text += items->size() == 1 ? ",)" : ")";
      } else {
        text += value.as<std::string>() ? *value.as<std::string>() : to_string(value);
      }
    };
    if (message && message->kind == Kind::fstring) {
      for (const Node& part : message->children)
        show(evaluate(part.kind == Kind::replacement ? part[0] : part));
    } else if (message && *message) {
      show(evaluate(*message));
    }
    raise(name, text, values);
  };
  fork(unless, [&](bool holds) {
    if (!holds) fails();
    return Bindings{};
  });
}

void Evaluator::flatten(const Value& value, Return& results) {
  if (const auto* number = value.as<Number>()) {
    results.items.push_back(
        {.kind = number->python ? ResultKind::python_scalar : ResultKind::numpy_scalar,
         .scalar = number->expr});
  } else if (const auto* array = value.as<Array>()) {
    results.items.push_back({.kind = ResultKind::array, .array = store(*array).container(*this)});
  } else if (const auto* items = value.items()) {
    if (named_tuples_.contains(value.as<Sequence>()->items))
      refuse("a named tuple cannot be returned; return its fields as a plain tuple");
    const bool list = value.as<Sequence>()->kind == Sequence::Kind::list;
    results.items.push_back(
        {list ? ResultKind::list : ResultKind::tuple, static_cast<int>(items->size())});
    for (const Value& item : *items) flatten(item, results);
  } else if (value.is_none()) {
    results.items.emplace_back();
  } else {
    refuse("{} cannot be returned; return arrays, numbers, None, or tuples or lists of them",
           value);
  }
}

void Evaluator::finish_with(const Value& value) {
  if (frame_->on_return) {
    frame_->result = value;
    jump(*frame_->on_return);
  }
  if (frame_->liveness == nullptr) refuse("syntax error: this is not inside a function");
  const Setting name(hint, std::string("result"));
  Return results;
  flatten(value, results);
  emit(results);
  throw Unreachable();
}

}  // namespace triode::python

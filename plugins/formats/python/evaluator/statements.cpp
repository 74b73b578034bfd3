// Simple statements.

#include "../builtins/text.hpp"
#include "../flow/exceptions.hpp"
#include "../flow/flow.hpp"
#include "../flow/obstacles.hpp"
#include "../flow/streams.hpp"
#include "../host/changes.hpp"
#include "../host/inputs.hpp"
#include "../host/results.hpp"
#include "../modules/modules.hpp"
#include "../modules/top_level.hpp"
#include "../numbers/mixed.hpp"
#include "../numbers/numbers.hpp"
#include "../objects/classes.hpp"
#include "../objects/lists.hpp"
#include "budget.hpp"
#include "calls.hpp"
#include "dialect.hpp"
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
    case Kind::global:
    case Kind::nonlocal:
      return "a variable from outside the compiled code cannot be rebound; return the value, or "
             "write into an array";
    case Kind::match: return "'match' cannot be compiled; use 'if' and 'elif'";
    default: return "this statement cannot be compiled; move it out of the compiled function";
  }
}

/// A number that is returned is computed where the caller stores it, but is this line's work.
Value from_here(const Value& value, const Span& span) {
  const auto* number = value.as<Number>();
  return number ? Number{number->expr.from(span), number->python} : value;
}

}  // namespace

void Evaluator::execute(const Node& statement) {
  if (statement.kind == Kind::block) {
    for (const Node& next : statement.children) execute(next);
    return;
  }
  const Setting where(span, span_of(statement));
  const Setting exact(numbers().exact, is_exact_here());
  if (++statements_ > statement_limit)
    refuse(
        "this program unrolls to more than {} statements; loop over a range or an array "
        "rather than over a tuple or a list",
        statement_limit);
  budget().spend_on_statement();
  if (obstacles_.skip(*this, statement)) return;
  try {
    if (!dialect_.execute(statement)) run(statement);
  } catch (const Error& error) {
    if (!scope().library) obstacles_.blame(statement, error);
    throw;
  } catch (const std::exception& fault) {
    // Nothing has run yet, so a fault of ours is only one more reason to leave the line to CPython.
    if (!is_optional()) throw;
    refuse("Triode had an internal error here ({})", fault.what());
  }
}

void Evaluator::run(const Node& statement) {
  switch (statement.kind) {
    case Kind::nonlocal:
    case Kind::pass: return;
    case Kind::expression: return void(evaluate(statement[0]));
    case Kind::assign:
    case Kind::annotated: {
      if (!statement.children.back()) return;
      const Setting name(hint, scope().library ? hint : target_name(statement[0]));
      const Node& source = statement.children.back();
      const bool unpacked = statement.size() == 2 && statement[0].kind == Kind::tuple;
      Value value = unpacked ? generators().consumed(source) : evaluate(source);
      if (statement.kind == Kind::annotated) value = dialect_.converted(statement[1], value);
      const std::size_t targets = statement.kind == Kind::assign ? statement.size() - 1 : 1;
      for (std::size_t k = 0; k < targets; ++k) assign(statement[k], value);
      return;
    }
    case Kind::update: return update(statement);
    case Kind::if_: return flow().if_statement(statement);
    case Kind::for_:
    case Kind::while_: return run_loop(*this, statement);
    case Kind::break_:
    case Kind::continue_: {
      Target* target = statement.kind == Kind::break_ ? frame->on_break : frame->on_continue;
      if (target == nullptr) refuse("syntax error: this is not inside a loop");
      flow().jump(*target);
    }
    case Kind::return_:
      if (request_.role == ReadRequest::Role::part && !frame->on_return)
        return results().finish_part(statement[0]);
      return results().finish_with(statement[0] ? from_here(evaluate(statement[0]), span)
                                                : Value());
    case Kind::raise:
      if (!statement[0]) refuse("a bare 'raise' cannot be compiled; name the exception");
      return exceptions().throw_exception(statement[0], "", Expr::condition(0),
                                          static_cast<bool>(statement[1]));
    case Kind::try_: return exceptions().try_statement(statement);
    case Kind::assert_:
      return exceptions().throw_exception(statement[1], "AssertionError", test(statement[0]));
    case Kind::function: return bind(statement.text, calls().define(statement));
    case Kind::class_: return bind(statement.text, classes().define_class(statement));
    case Kind::import:
    case Kind::import_from: return modules().import(statement);
    case Kind::del:
      for (const Node& target : statement.children) {
        if (target.kind == Kind::subscript && target[1].kind != Kind::slice) {
          const Value holder = evaluate(target[0]);
          const Value key = evaluate(target[1]);
          if (holder.as<Dict>() && !is_text(key)) lists().allow_any_key(*holder.as<Dict>());
          is_list(holder) ? lists().pop(holder, key)
                          : call(attribute(holder, "__delitem__"), {{key}});
          continue;
        }
        if (target.kind != Kind::name)
          refuse(
              "only a variable or one item of a list or a dict can be deleted; make a new "
              "container");
        if (scope().globals.contains(target.text)) refuse("a global cannot be deleted");
        if (const Value held = flow().current({target.text})[target.text];
            !scope().module && (held.as<Unbound>() || held.as<MaybeBound>()))
          require(held.as<MaybeBound>() ? held.as<MaybeBound>()->bound : Expr::condition(0),
                  "UnboundLocalError",
                  format("cannot delete '{}', which has no value", target.text));
        bind(target.text, make_object<Unbound>());
        if (scope().module) scope().variables.erase(target.text);
      }
      return;
    case Kind::with: {
      const Setting restored(float_errors, float_errors);
      const Setting outermost(results().errors_at_return,
                              std::optional(results().errors_at_return.value_or(float_errors)));
      for (const Node& item : statement[0].children) {
        const Value manager = item[0].kind == Kind::call ? evaluate(item[0][0]) : Value();
        if (!manager.as<Builtin>() || manager.as<Builtin>()->name != "numpy.errstate")
          refuse(
              "'with' can be compiled only for np.errstate; move it out of the compiled function");
        call(Builtin{"numpy.errstate.__enter__"}, calls().arguments_of(item[0], manager));
      }
      return execute(statement[1]);
    }
    case Kind::global:
      if (declare_globals(*this, statement)) return;
      if (scope().parent && scope().parent->host_function >= 0) {
        for (const Node& name : statement.children) {
          scope().locals.erase(name.text);
          scope().nonlocals.insert(name.text);
          scope().globals.insert(name.text);
        }
        return;
      }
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
    for (const Value& item : *items) settled(is_number(item) ? Value() : item);
  if (!is_number(value) || common_view(value).expr.load()) return value;
  return held_number(*this, value);
}

Value Evaluator::kept(const Scope& owner, const std::string& name, const Value& value) {
  return settled(value.as<Number>() && owner.boxed.contains(name) ? call("numpy.array", {value})
                                                                  : value);
}

void Evaluator::bind(const std::string& name, const Value& value) {
  const Setting named(hint, scope().library ? hint : name);
  Scope* owner = &scope();
  if (owner->globals.contains(name))
    return changes().set_global(owner->parent->host_function, name, value);
  if (owner->nonlocals.contains(name)) {
    while (owner && !owner->locals.contains(name)) owner = owner->parent;
    if (!owner && rebind_global(*this, name, value)) return;
    if (!owner) refuse("{}", unsupported(Kind::nonlocal));
  }
  if (shared_in(*owner, name)) return store_item(owner->shared, name, value);
  scope().variables[name] = kept(scope(), name, dialect_.assigned(name, value));
}

void Evaluator::assign(const Node& target, const Value& value) {
  if (target.kind == Kind::name) return bind(target.text, value);
  const Setting where(span, span_of(target));
  if (target.kind == Kind::subscript) {
    const Value object = evaluate(target[0]);
    const Value key = evaluate(target[1]);
    return store_item(object, key, dialect_.stored(object, key, value));
  }
  if (target.kind == Kind::attribute) {
    const Value object = present(evaluate(target[0]), "AttributeError");
    if (object.as<Array>() && target.text == "flat")
      return store_item(attribute(object, "flat"), Ellipsis{}, value);
    if (object.as<Array>() && target.text == "shape")
      return reshape_in_place(target[0], object, value);
    return classes().set_attribute(object, target.text, value);
  }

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
    const Value rest = lists().new_list({begin, end});
    items.insert(items.erase(begin, end), rest);
  }
  for (std::size_t k = 0; k < items.size(); ++k)
    assign(target[k].kind == Kind::starred ? target[k][0] : target[k], items[k]);
}

/// The variable gets a new view. Any other name for the old array would have changed too, so it
/// becomes unusable, and there must be none that this cannot reach.
void Evaluator::reshape_in_place(const Node& target, const Value& array, const Value& shape) {
  const Array old = store(*array.as<Array>());
  const Container storage = old.element(Index(old.rank())).container.root();
  const bool local = target.kind == Kind::name && scope().variables.contains(target.text);
  if (!local || !flow().runs_once() || storage.role() == Container::Role::carried ||
      lists().is_joined(old) || inputs().handle_of(array))
    refuse(
        "'shape' can be assigned only for an array that the function has just made, outside loops "
        "and branches; write 'a = a.reshape(...)'");
  const Array view = store(*call("numpy.reshape", {array, shape}).as<Array>());
  if (view.element(Index(view.rank())).container.root() != storage)
    raise("AttributeError", "Incompatible shape for in-place modification. Use `.reshape()`.");
  if (!view.is(old)) reshaped_.push_back(old);
  bind(target.text, view);
}

void Evaluator::update(const Node& statement) {
  const Node& target = statement[0];
  const Setting name(hint, scope().library ? hint : target_name(target));
  const bool element = target.kind == Kind::subscript;
  const bool field = target.kind == Kind::attribute;
  // The object is evaluated once, for the read and for the write.
  const Value object = element || field
                           ? present(evaluate(target[0]), field ? "AttributeError" : "TypeError")
                           : Value();
  const Value key = element ? settled(evaluate(target[1])) : Value();
  const Value old = present(element ? subscript(object, key)
                            : field ? attribute(object, target.text)
                                    : evaluate(target));
  const Value operand = evaluate(statement[1]);

  // An array or a list changes in place before the tuple refuses to take it back.
  const auto protect_tuple = [&] {
    if (element && object.items() && !is_list(object))
      raise("TypeError", "'tuple' object does not support item assignment");
  };
  if (is_list(old) || old.as<OuterList>()) {
    if (statement.text != "+")
      refuse("'{}=' cannot be compiled for a list; make a new one", statement.text);
    call("list.extend", {old, operand});
    return protect_tuple();
  }
  if (!old.as<Array>()) {
    if (!element && !scope().library) inputs().require_no_subclass(old, "an update in place");
    const Value result =
        binary(statement.text +
                   (classes().class_of(old) || old.as<HostObject>() || old.as<Mixed>() ? "=" : ""),
               old, operand);
    protect_tuple();
    if (field && !object.as<Array>()) return classes().set_attribute(object, target.text, result);
    return element ? store_item(object, key, result) : assign(target, result);
  }
  binary(statement.text + "=", old, operand);
  if (!element) return;
  protect_tuple();
  // A view has been updated in place, but an index that holds arrays made a copy.
  const auto gathers = [](const Value& part) {
    return part.as<Array>() || part.items() || part.as<std::shared_ptr<Object>>();
  };
  const bool tuple = key.items() && key.as<Sequence>()->kind == Sequence::Kind::tuple;
  if (classes().has_method(object, "__getitem__") ||
      (object.as<Array>() && (tuple ? std::ranges::any_of(*key.items(), gathers) : gathers(key))))
    store_item(object, key, old);
}

}  // namespace triode::python

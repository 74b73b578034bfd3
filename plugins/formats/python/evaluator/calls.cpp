#include "calls.hpp"

#include <mutex>

#include <triode/plugin/blame.hpp>

#include "../builtins/builtins.hpp"
#include "../builtins/text.hpp"
#include "../flow/exceptions.hpp"
#include "../flow/flow.hpp"
#include "../flow/generators.hpp"
#include "../flow/recursion.hpp"
#include "../flow/streams.hpp"
#include "../host/callbacks.hpp"
#include "../host/changes.hpp"
#include "../host/host_classes.hpp"
#include "../host/inputs.hpp"
#include "../modules/modules.hpp"
#include "../numbers/mixed.hpp"
#include "../numbers/numbers.hpp"
#include "../numbers/operands.hpp"
#include "../objects/classes.hpp"
#include "../objects/lists.hpp"
#include "dialect.hpp"

namespace triode::python {
namespace {

constexpr std::size_t depth_limit = 80;

/// A native function's parameters, parsed once for the whole process.
const Node& parameters_of(const std::string& signature) {
  static std::mutex mutex;
  static std::map<std::string, Node> parsed;
  const std::lock_guard lock(mutex);
  if (!parsed.contains(signature))
    parsed[signature] = python::parse(std::make_shared<SourceFile>(
        SourceFile{"<signature>", format("def f({}): pass", signature)}));
  return parsed[signature][0][0];
}

bool takes_all_at_once(const Value& callee) {
  const auto* named = callee.as<Builtin>();
  return named && !takes_items_lazily(named->name);
}

bool leaves_list_closed(const std::string& name) {
  return name == "builtins.len" || name == "list.append" || name == "list.extend" ||
         name == "builtins.bool";
}

/// Whether it does no more than hold or show them, so that one may be None or not.
bool keeps_arguments(const std::string& name) {
  static const NameSet keepers{"list.append",         "dict.get",        "builtins.dict",
                               "builtins.str",        "builtins.repr",   "str.format",
                               "namedtuple._replace", "namedtuple._make"};
  return keepers.contains(name);
}

}  // namespace

CallArguments Calls::arguments_of(const Node& call, const Value& callee) {
  CallArguments given;
  for (const Node& argument : std::span(call.children).subspan(1)) {
    if (argument.kind == Kind::starred) {
      for (const Value& item : e_.unpack(e_.generators().consumed(argument[0])))
        given.positional.push_back(item);
    } else if (argument.kind != Kind::keyword) {
      given.positional.push_back(takes_all_at_once(callee) ? e_.generators().consumed(argument)
                                                           : e_.evaluate(argument));
    } else if (!argument.text.empty()) {
      given.keywords.emplace_back(argument.text, e_.evaluate(argument[0]));
    } else {
      const Value mapping = e_.evaluate(argument[0]);
      if (!mapping.as<Dict>()) e_.wrong_type(mapping, "is not a dict, which '**' needs");
      for (const std::string& key : mapping.as<Dict>()->keys)
        given.keywords.emplace_back(key, e_.subscript(mapping, key));
    }
  }
  return given;
}

std::vector<Value> Calls::bind_arguments(const std::string& name, const Node& parameters,
                                         CallArguments given,
                                         const std::function<Value(const Node&)>& default_of) {
  // A library function may have parameters that Triode lacks, so that is no fault of the caller's.
  const auto wrong = [&](const std::string& problem, bool maybe_ours) {
    if (maybe_ours && name.find('.') != std::string::npos)
      e_.refuse("{}() {}, as far as Triode can compile it", name, problem);
    e_.raise("TypeError", format("{}() {}", name, problem));
  };
  std::vector<Value> values;
  std::vector<std::string> names;
  std::string missing;
  auto next = given.positional.begin();
  for (const Node& parameter : parameters.children) {
    names.push_back(parameter.text);
    const auto named = std::ranges::find_if(given.keywords, [&](const auto& keyword) {
      return keyword.first == parameter.text && parameter.kind != Kind::positional_only;
    });
    if (parameter.kind == Kind::rest) {
      values.push_back(Value::tuple(
          std::vector<Value>(std::exchange(next, given.positional.end()), given.positional.end())));
    } else if (parameter.kind == Kind::keyword_rest) {
      values.push_back(e_.lists().new_dict());
      for (const auto& [key, value] : std::exchange(given.keywords, {}))
        e_.store_item(values.back(), key, value);
    } else if (parameter.kind != Kind::keyword_only && next != given.positional.end()) {
      if (named != given.keywords.end())
        wrong(format("got multiple values for argument '{}'", parameter.text), false);
      values.push_back(*next++);
    } else if (named != given.keywords.end()) {
      values.push_back(named->second);
      given.keywords.erase(named);
    } else if (parameter[1]) {
      values.push_back(default_of(parameter));
    } else {
      missing += format("{}'{}'", missing.empty() ? "" : ", ", parameter.text);
    }
  }
  if (next != given.positional.end())
    wrong(format("takes at most {} positional arguments, not {}", next - given.positional.begin(),
                 given.positional.size()),
          true);
  for (const auto& [key, value] : given.keywords)
    wrong(format("has no parameter '{}'{}", key, suggestion(key, names)), true);
  if (!missing.empty()) wrong("is missing a required argument: " + missing, false);
  return values;
}

Value Calls::undecorated(const Node& node) {
  const auto function = std::make_shared<Function>(node, e_.scope());
  for (const Node& parameter : node[0].children)
    if (parameter[1]) function->defaults[parameter.text] = e_.settled(e_.evaluate(parameter[1]));
  e_.dialect().prepare(*function);
  return std::shared_ptr<Object>(function);
}

Value Calls::define(const Node& node) {
  Value result = undecorated(node);
  if (node.kind == Kind::lambda) return result;
  for (auto next = node[2].children.rbegin(); next != node[2].children.rend(); ++next) {
    const Node& decorator = *next;
    const Value applied = e_.evaluate(decorator.kind == Kind::call ? decorator[0] : decorator);
    const std::string name = applied.as<Builtin>() ? applied.as<Builtin>()->name : "";
    if (const std::optional<Value> own = e_.dialect().decorated(result, decorator, name))
      result = *own;
    else if (name != "triode.jit" && name != "triode.implements")
      result = e_.call(decorator.kind == Kind::call ? e_.evaluate(decorator) : applied, {{result}});
  }
  return result;
}

const Liveness& Calls::liveness_of(const Node& function) {
  return liveness_.try_emplace(&function, function[1]).first->second;
}

Scope& Calls::enter(const Function& function, CallArguments given) {
  return scope_for(function, parameters(function, std::move(given)));
}

std::vector<Value> Calls::parameters(const Function& function, CallArguments given) {
  const Node& syntax = *function.syntax;
  given.positional.insert(given.positional.begin(), function.bound.begin(), function.bound.end());
  const bool library = function.scope->library;
  const std::string name = library && function.scope->module
                               ? function.scope->module->source->name + "." + function.name()
                               : function.name();
  const auto default_of = [&](const Node& parameter) {
    if (function.handle < 0) return function.defaults.at(parameter.text);
    return e_.inputs().receive(e_.request().host->default_argument(function.handle, parameter.text),
                               parameter.text);
  };
  return e_.dialect().parameters(function, std::move(given), [&](CallArguments rest) {
    return bind_arguments(name, syntax[0], std::move(rest), default_of);
  });
}

Scope& Calls::scope_for(const Function& function, const std::vector<Value>& values) {
  const Node& syntax = *function.syntax;
  const bool library = function.scope->library;
  // It makes a generator even if no `yield` is reached.
  if (!library && holds(syntax[1], Kind::yield))
    e_.refuse("a generator cannot be compiled; return a list or an array");
  Scope& inner = e_.new_scope(Scope{.locals = local_names(syntax),
                                    .nonlocals = nonlocal_names(syntax[1], false),
                                    .parent = function.scope,
                                    .library = library});
  e_.dialect().enter(function, inner);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Setting named(e_.hint, library ? e_.hint : syntax[0][k].text);
    inner.variables[syntax[0][k].text] = e_.kept(inner, syntax[0][k].text, values[k]);
  }
  if (library) return inner;
  if (!values.empty()) inner.first = inner.variables.at(syntax[0][0].text);
  // Any call may change these, so they are kept as a dict's items are, and not as variables.
  for (const std::string& variable : nonlocal_names(syntax[1], true)) {
    if (!inner.locals.contains(variable)) continue;
    if (inner.shared.is_none()) inner.shared = e_.lists().new_dict();
    const auto given_one = inner.variables.extract(variable);
    e_.store_item(inner.shared, variable, given_one ? given_one.mapped() : make_object<Unbound>());
  }
  return inner;
}

Value Calls::inline_call(const Function& function, CallArguments given) {
  const Setting symbols(e_.dialect().current, e_.dialect().current);
  const std::vector<Value> values = parameters(function, std::move(given));
  return function.scope->library ? run(function, values) : e_.recursion().call(function, values);
}

Value Calls::run(const Function& function, const std::vector<Value>& values) {
  const Node& syntax = *function.syntax;
  if (call_stack_.size() >= depth_limit)
    e_.refuse("calls nest more than {} deep at '{}'; write the recursion as a loop", depth_limit,
              function.name());
  Frame frame{&scope_for(function, values), &liveness_of(syntax)};
  std::vector<Remark> chain = e_.callers;
  if (!frame.scope->library && std::ranges::count(call_stack_, &syntax) == 0)
    chain.push_back({e_.span, format("'{}' is called here", function.name())});
  std::vector<const Node*> stack = call_stack_;
  stack.push_back(&syntax);
  const Setting noted(e_.callers, std::move(chain));
  const Setting deeper(call_stack_, std::move(stack));
  const Setting inside(e_.frame, &frame);
  const Setting exact(e_.numbers().exact, e_.is_exact_here());
  if (syntax.kind == Kind::lambda) return e_.evaluate(syntax[1]);

  const auto body = [&](Target& out) {
    frame.on_return = &out;
    e_.execute(syntax[1]);
    frame.result = {};
  };
  const Value result = e_.flow()
                           .escapable(
                               [&] {
                                 return Bindings{{"", frame.result}};
                               },
                               body)
                           .at("");
  return e_.usable(result, function.name() + "()");
}

Value Calls::call_native(const std::string& name, const Native& native, CallArguments given) {
  const std::vector<Value> values = bind_arguments(
      name, parameters_of(native.signature), std::move(given), [&](const Node& parameter) {
        Scope nowhere{.library = true};
        const Setting inside(e_.frame->scope, &nowhere);
        return e_.evaluate(parameter[1]);
      });
  return on_behalf_of("function", name, [&] { return native.build(e_, values); });
}

/// A value as plugins understand it: they know nothing of this format's objects.
Value Calls::for_library(const Value& given) {
  Value value = e_.lists().current(given);
  e_.changes().require_items(value);
  if (auto* list = as_varying(value)) return list->flat().to_array();
  if (value.as<Choice>())
    e_.refuse("{} cannot be passed to a library; call it in each arm of an 'if'", value);
  if (value.as<Text>()) return spelt_out(e_, value);
  if (value.as<MaybeNone>()) return for_library(e_.present(e_.narrowed(value)));
  if (has_value_type(value) || has_element_type(value)) return value;
  if (e_.classes().has_method(value, "__array__"))
    return e_.call(e_.attribute(value, "__array__"), CallArguments{});
  if (is_container(e_.usable(value, ""))) e_.wrong_type(value, "cannot be passed to a library");
  const auto* items = value.as<Sequence>() ? parts_of(value) : nullptr;
  if (items == nullptr) return value;
  std::vector<Value> converted;
  for (const Value& item : *items) converted.push_back(for_library(item));
  if (std::ranges::equal(converted, *items, identical)) return value;
  return Value::sequence(value.as<Sequence>()->kind, std::move(converted));
}

Value Calls::call_builtin(const Builtin& callee, CallArguments given) {
  given.positional.insert(given.positional.begin(), callee.bound.begin(), callee.bound.end());
  if (!leaves_list_closed(callee.name))
    for (const Value& value : given.positional) e_.changes().require_items(value);
  if (const std::optional<Value> rule = e_.classes().element_rule(callee.name, given))
    return e_.call(*rule, std::move(given));
  if (callee.name == "sys.exit" && !e_.is_certain() && e_.exceptions().can_leave_to_host())
    e_.exceptions().leave_to_host();
  if (const std::optional<Value> result = pass_lists(e_, callee.name, given)) return *result;
  const std::optional<Functions::Definition> found = e_.modules().definition(callee.name);
  if (!found) {
    if (const std::optional<Value> own = e_.modules().stand_in(callee.name))
      return e_.call(*own, std::move(given));
    e_.refuse(
        "'{}' cannot be compiled: no plugin provides it; compute it outside and pass the result "
        "in, or write it under @triode.implements",
        callee.name);
  }
  const bool library =
      !python_definition(callee.name) && !callee.name.starts_with("prelude.") &&
      !callee.name.starts_with("operator.") &&
      (std::holds_alternative<Native>(*found) || !e_.modules().takes_python_values(callee.name));
  std::vector<Value*> all;
  for (Value& value : given.positional) all.push_back(&value);
  for (auto& [name, value] : given.keywords) all.push_back(&value);
  for (const Value* value : all)
    if (const auto open = keeps_arguments(callee.name) ? std::nullopt : e_.doubt(*value, library))
      return e_.either_way(*open, [&] { return call_builtin(Builtin{callee.name}, given); });
  for (Value* value : all) *value = library ? for_library(*value) : e_.narrowed(*value);
  const Setting exact(e_.numbers().exact, e_.numbers().exact);
  if (library) {
    if (const std::optional<Value> result = make_plain(e_, callee.name, given)) return *result;
    e_.numbers().exact = false;
  }
  if (const auto* native = std::get_if<Native>(&*found)) {
    const bool is_word = callee.name == "numpy.ndarray.item" && has_unsigned_words(given);
    Value result = call_native(callee.name, *native, std::move(given));
    return is_word ? as_unsigned(e_, result) : result;
  }
  return e_.call(std::get<Value>(*found), std::move(given));
}

Value Calls::make_call(const Value& callee, CallArguments arguments) {
  if (const auto* function = callee.as<Function>())
    return inline_call(*function, std::move(arguments));
  if (const auto* named = callee.as<Builtin>()) return call_builtin(*named, std::move(arguments));
  if (callee.as<DType>() && (!arguments.keywords.empty() || arguments.positional.size() > 1))
    e_.refuse("{} can be called with just one value; use astype()", callee);
  if (callee.as<DType>())
    return e_.call(
        "numpy.dtype.__call__",
        {callee, arguments.positional.empty() ? Value::integer(0) : arguments.positional[0]});
  if (callee.as<Class>())
    return e_.classes().construct(
        std::static_pointer_cast<const Class>(*callee.as<std::shared_ptr<Object>>()),
        std::move(arguments));
  if (const auto* mixed = callee.as<Mixed>())
    return by_cases(e_, *mixed, {callee}, false,
                    [&](const std::vector<Value>& a) { return e_.call(a[0], arguments); });
  if (callee.as<MaybeNone>()) return e_.call(e_.present(callee), std::move(arguments));
  const auto* host = callee.as<HostObject>();
  if (const auto result = host ? e_.callbacks().call_wrapper(*host, arguments) : std::nullopt)
    return *result;
  if (host && host->type_name == "numpy.vectorize")
    return e_.call(e_.call("numpy.vectorize",
                           {e_.attribute(callee, "pyfunc"), e_.attribute(callee, "otypes")}),
                   std::move(arguments));
  if (host && host->type_name == "functools.partial")
    return e_.call(
        e_.call("prelude.bind", {e_.attribute(callee, "func"), e_.attribute(callee, "args"),
                                 e_.attribute(callee, "keywords")}),
        std::move(arguments));
  if (host && host->type_name == "type")
    return e_.classes().construct(e_.host_classes().host_class(host->handle), std::move(arguments));
  if (host || callee.as<Instance>())
    return e_.call(e_.attribute(callee, "__call__"), std::move(arguments));
  e_.wrong_type(callee, "is not callable");
}

}  // namespace triode::python

// What names and attributes mean.

#include "evaluator.hpp"
#include "numbers/arithmetic.hpp"
#include "numbers/mixed.hpp"
#include "numbers/numbers.hpp"
#include "prelude.hpp"
#include "text.hpp"

namespace triode::python {

Value Evaluator::usable(const Value& value, const std::string& name) {
  const auto unbound = [&] {
    return format("cannot access local variable '{}' where it is not associated with a value",
                  name);
  };
  if (value.as<Unbound>()) raise("UnboundLocalError", unbound());
  if (const auto* maybe = value.as<MaybeBound>()) {
    require(maybe->bound, "UnboundLocalError", unbound());
    return usable(maybe->value, name);
  }
  if (value.as<MaybeNone>() || value.as<Mixed>()) return narrowed(value);
  if (const auto* array = value.as<Array>();
      array && std::ranges::any_of(reshaped_, [&](const Array& old) { return old.is(*array); }))
    refuse("this array's shape was assigned under another name; write 'a = a.reshape(...)' there");
  if (const auto* unusable = value.as<Unusable>()) {
    const Diagnostic& reason = unusable->reason;
    Diagnostic error =
        diagnostic(format("{} cannot be compiled: {}",
                          name.empty() ? "this value" : "'" + name + "'", reason.message));
    if (reason.where && to_string(reason.where) != to_string(span)) {
      error.note(reason.where, "that comes from here");
      std::rotate(error.notes.begin(), error.notes.end() - 1, error.notes.end());
    }
    throw NeedsUnrolling(error);
  }
  return dialect_.resolved(value);
}

/// A name from a library that no plugin provides could stand for anything.
void Evaluator::require_known(const Value& value) {
  const auto* named = value.as<Builtin>();
  usable(value, "");
  if (named && !definition(named->name) && !stand_in(named->name))
    refuse("the value of '{}' is not known when compiling; pass it in as an argument", named->name);
}

void Evaluator::wrong_type(const Value& value, const std::string& problem) {
  require_known(value);
  if ((value.as<std::shared_ptr<Object>>() && !is_number(value)) || value.as<std::string>())
    refuse("{} {} in compiled code; convert it outside and pass the result in", value, problem);
  raise("TypeError", format("{} {}", value, problem));
}

Value Evaluator::lookup(const std::string& name) {
  if (name == Dialect::module_name) return Builtin{"dace"};
  std::vector<std::string> known;
  for (Scope* level = &scope(); level != nullptr; level = level->parent) {
    if (level->module) {
      if (const std::optional<Value> value = member(*level->module, name))
        return usable(*value, name);
    } else if (const Value* shared = shared_in(*level, name)) {
      return usable(*shared, name);
    } else if (const auto found = level->variables.find(name); found != level->variables.end()) {
      const auto* box = level->boxed.contains(name) ? found->second.as<Array>() : nullptr;
      return box && box->rank() == 0 ? Number{hold(box->at({}))} : usable(found->second, name);
    } else if (level->locals.contains(name)) {
      return usable(make_object<Unbound>(), name);
    } else if (level->host_function >= 0) {
      const HostValue value = request_.host->variable(level->host_function, name);
      if (value.kind != HostValue::Kind::missing) return usable(receive(value, name), name);
    }
    known.insert(known.end(), level->locals.begin(), level->locals.end());
  }
  if (name == "__name__") return std::string("module");
  if (name.ends_with("Error") || name == "Exception" || name == "StopIteration" ||
      name.ends_with("Warning") || definition("builtins." + name) || stand_in("builtins." + name))
    return Builtin{"builtins." + name};
  if (const std::optional<Value> value = dialect_.undeclared(name)) return *value;
  refuse("'{}' is not defined, or is a built-in that cannot be compiled{}", name,
         suggestion(name, known));
}

std::optional<Functions::Definition> Evaluator::definition(const std::string& qualified) {
  if (auto own = python_definition(qualified)) return own;
  if (dialect_.current && qualified == "numpy._ufunc_outer") return dialect_.definition("outer");
  if (const std::string name = dialect_name(qualified); !name.empty())
    return dialect_.definition(name);
  const std::size_t dot = qualified.rfind('.');
  if (const std::string_view text = standard_module(qualified.substr(0, dot));
      !text.empty() && dot != std::string::npos)
    return member(library_module(qualified.substr(0, dot), text), qualified.substr(dot + 1));
  for (std::size_t end = qualified.size(); end != std::string::npos && end > 0;
       end = qualified.rfind('.', end - 1)) {
    const auto* functions = registry_.find<Functions>(qualified.substr(0, end));
    if (functions == nullptr) continue;
    if (auto found = functions->find(qualified)) return found;
    for (const auto& [module, text] : functions->sources()) {
      if (dot == std::string::npos || module != qualified.substr(0, dot)) continue;
      Module& library = library_module(module, text);
      const auto found = library.definitions->find(qualified.substr(dot + 1));
      if (found != library.definitions->end() && found->second->kind != Kind::import &&
          found->second->kind != Kind::import_from)
        return usable(*member(library, found->first), qualified);
    }
  }
  return std::nullopt;
}

/// The user's own implementation, except within that, where the name means what it did before.
std::optional<Value> Evaluator::stand_in(const std::string& qualified) {
  std::optional<Value> found;
  if (request_.host == nullptr) {
    found = registered_in_files(qualified);
  } else if (const HostValue value = request_.host->implementation(qualified);
             value.kind != HostValue::Kind::missing) {
    found = usable(receive(value, qualified), qualified);
  }
  const auto* function = found ? found->as<Function>() : nullptr;
  return function && std::ranges::count(call_stack_, function->syntax) > 0 ? std::nullopt : found;
}

/// A constant's value; anything else stays a name until it is called.
Value Evaluator::builtin(const std::string& qualified) {
  const std::optional<Functions::Definition> found = definition(qualified);
  const Value* value = found ? std::get_if<Value>(&*found) : nullptr;
  return value && !value->as<Function>() ? *value : Builtin{qualified};
}

Value Evaluator::attribute(const Value& object, const std::string& name) {
  if (object.as<MaybeNone>()) return attribute(present(object, "AttributeError"), name);
  if (object.is_none())
    raise("AttributeError", format("'NoneType' object has no attribute '{}'", name));
  if (const auto* module = object.as<ModuleObject>())
    if (const std::optional<Value> value = member(*module->module, name))
      return usable(*value, name);

  if (const auto* above = object.as<Super>()) return inherited(*above, name);
  if (const auto* host = object.as<HostObject>()) return host_attribute(*host, name);
  if (const std::optional<Value> own = own_attribute(object, name)) return usable(*own, name);
  if (const auto* named = object.as<Builtin>()) return builtin(named->name + "." + name);

  if (object.as<StreamObject>()) return Builtin{"dace." + name, {object}};

  std::string type = "object";
  if (object.as<Array>() || object.as<Number>()) type = "numpy.ndarray";
  if (is_python_number(object)) type = "number";
  if (const auto* mixed = object.as<Mixed>()) {
    // A method takes its object apart when it is called.
    if (const std::string method = "numpy.ndarray." + name;
        mixed->cases.front().value.as<Array>() && !definition(method + ".get") &&
        definition(method))
      return Builtin{method, {object}};
    if (mixed->common && !definition("numpy.ndarray." + name + ".get"))
      return Builtin{"number._method", {object, name}};
    return by_cases(*this, *mixed, {object}, false,
                    [&](const std::vector<Value>& a) { return attribute(a[0], name); });
  }
  if (object.as<DType>()) type = "numpy.dtype";
  if (is_text(object)) type = "str";
  if (object.as<Dict>()) type = "dict";
  if (object.as<Sequence>()) type = object.items() ? "tuple" : "slice";
  if (class_of(object) && object.items()) type = "namedtuple";
  if (is_list(object)) type = "list";
  if (const auto* array = object.as<Array>(); array && (name == "shape" || name == "size")) {
    for (const Sym& extent : array->shape()) numbers().ranges.add_size(extent);
    numbers().ranges.add_size(product(array->shape()));
  }
  if (definition(type + "." + name + ".get")) return call(type + "." + name + ".get", {object});
  if (definition(type + "." + name)) return Builtin{type + "." + name, {object}};
  refuse("the attribute '{}' of {} cannot be compiled; compute it outside and pass the result in",
         name, object);
}

}  // namespace triode::python

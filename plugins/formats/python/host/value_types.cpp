#include "value_types.hpp"

#include "../builtins/builtins.hpp"
#include "../modules/modules.hpp"
#include "inputs.hpp"

namespace triode::python {
namespace {

using Operands = std::span<const Value>;

std::optional<Value> defined_as(Evaluator& e, const std::string& qualified) {
  const auto found =
      qualified.find('.') == std::string::npos ? std::nullopt : e.modules().definition(qualified);
  return found && std::holds_alternative<Value>(*found) ? std::optional(std::get<Value>(*found))
                                                        : std::nullopt;
}

Host& running_host(Evaluator& e) {
  if (e.request().host == nullptr) e.refuse("this needs a running Python");
  return *e.request().host;
}

Value ask_host(Evaluator& e, Operands a) {
  const auto* object = a[1].as<HostObject>();
  const std::string& function = *a[0].as<std::string>();
  const HostValue answer =
      object ? running_host(e).attribute(object->handle, "<apply>" + function)
             : running_host(e).attribute(e.request().function.handle, "<call>" + function);
  return e.inputs().receive(answer,
                            object ? object->name : function.substr(0, function.rfind('.')));
}

Value hold_during_call(Evaluator& e, Operands a) {
  running_host(e).attribute(a[0].as<HostObject>()->handle,
                            e.truth(a[1]) == Expr::condition(1) ? "<hold with gil>" : "<hold>");
  return {};
}

const std::map<std::string_view, Intrinsic> host_intrinsics{
    {"builtins._has_host",
     {"", [](Evaluator& e,
             Operands) { return Value::boolean(Sym::truth(e.request().host != nullptr)); }}},
    {"builtins._ask_host", {"function, subject=None", ask_host}},
    {"builtins._hold", {"lock, with_gil=False", hold_during_call}},
};

}  // namespace

std::optional<Value> receive_value_type(Evaluator& e, const HostObject& object) {
  if (object.type_name == "type")
    return defined_as(e, e.request().host->attribute(object.handle, "<covered>").text);
  const std::optional<Value> type = defined_as(e, object.type_name);
  if (!type || !type->as<Class>() || !type->as<Class>()->members.contains("_from_host"))
    return std::nullopt;
  try {
    return e.call(e.attribute(*type, "_from_host"), {{make_object<HostObject>(object)}});
  } catch (const Error& refusal) {
    // It may never be used.
    return make_object<Unusable>(Diagnostic{{}, refusal.diagnostic().message});
  }
}

std::optional<Functions::Definition> value_type_definition(const std::string& qualified) {
  const auto found = host_intrinsics.find(qualified);
  return found == host_intrinsics.end() ? std::nullopt : std::optional(found->second.native());
}

}  // namespace triode::python

#include "host_classes.hpp"

#include <triode/plugin/element_type.hpp>

#include "../modules/modules.hpp"
#include "../objects/classes.hpp"
#include "changes.hpp"
#include "inputs.hpp"

namespace triode::python {
namespace {

bool flag(const HostValue& value) { return value.scalar.integer != 0; }

/// The two parts of the answer to "<role>".
std::pair<std::string, std::string> role_of(Host& host, int handle, const std::string& name) {
  const std::string answer = host.attribute(handle, "<role>" + name).text;
  const std::size_t space = answer.find(' ');
  return {answer.substr(0, space), space == std::string::npos ? "" : answer.substr(space + 1)};
}

}  // namespace

std::shared_ptr<const Class> HostClasses::host_class(int handle) {
  if (const auto known = host_classes_.find(handle); known != host_classes_.end())
    return known->second;
  const std::vector<HostValue> parts = e_.request().host->attribute(handle, "<class>").items;
  const auto type = std::make_shared<Class>();
  type->handle = handle;
  type->name = parts.at(0).text;
  if (parts.at(1).text == "dataclass") type->kind = Class::Kind::dataclass;
  if (parts.at(1).text == "tuple") type->kind = Class::Kind::named_tuple;
  type->frozen = flag(parts.at(2));
  type->obstacle = parts.at(3).text;
  for (const HostValue& entry : parts.at(4).items) {
    Class::Field field{.name = entry.items.at(0).text, .keyword_only = flag(entry.items.at(1))};
    if (entry.items.size() > 2) {
      field.factory = flag(entry.items[2]);
      field.initial = e_.inputs().receive(entry.items.at(3), type->name + "." + field.name);
    }
    type->fields.push_back(std::move(field));
  }
  return host_classes_[handle] = type;
}

/// The host's class stays the type, so that its instances, its subclasses and isinstance() are as
/// in CPython. The plugin's class only lends it members.
Value HostClasses::as_lender(const std::shared_ptr<Class>& type) {
  if (e_.request().host != nullptr && e_.scope().library && e_.scope().module != nullptr) {
    const std::string qualified = e_.scope().module->source->name + "." + type->name;
    for (const std::string& name : e_.registry().names<ElementType>()) {
      const auto* stored = e_.registry().find<ElementType>(name);
      if (stored == nullptr || stored->rules() != qualified) continue;
      type->element_type = name;
      type->kind = Class::Kind::dataclass;
      type->fields = {{"_storage"}, {"_dtype"}};
      return std::shared_ptr<Object>(type);
    }
    const HostValue own =
        e_.request().host->attribute(e_.request().function.handle, "<library>" + qualified);
    if (own.kind == HostValue::Kind::object)
      return lenders_[qualified] = type, e_.inputs().receive(own, type->name);
  }
  return std::shared_ptr<Object>(type);
}

std::optional<Value> HostClasses::as_elements(const HostValue& value, const std::string& name) {
  const auto* type = e_.registry().find<ElementType>(value.element_type);
  if (type == nullptr) return std::nullopt;
  Host& host = *e_.request().host;
  const Value dtype = e_.inputs().receive(host.attribute(value.handle, "<dtype>"), name + ".dtype");
  const Value storage = e_.inputs().receive(host.storage(value.handle, type->storage()), name);
  if (storage.is_none()) return std::nullopt;
  return storage.as<Unusable>() ? storage : e_.call(type->rules(), {storage, dtype});
}

std::optional<Class::Member> HostClasses::plugin_member(int handle, const std::string& name) {
  const std::string qualified = role_of(*e_.request().host, handle, name).second;
  if (qualified.empty() || !e_.modules().definition(qualified) || !lenders_.contains(qualified))
    return std::nullopt;
  return e_.classes().class_member(*lenders_.at(qualified), name);
}

std::optional<Class::Member> HostClasses::host_member(const Class& type, const std::string& name) {
  if (auto lent = plugin_member(type.handle, name)) return lent;
  Host& host = *e_.request().host;
  const std::string role = role_of(host, type.handle, name).first;
  if (role.empty()) return std::nullopt;
  const HostValue value = host.attribute(type.handle, name);
  if (role == "property")
    return Class::Member{Class::Role::property,
                         e_.inputs().receive(host.attribute(value.handle, "fget"), name)};
  // The host has already bound a class method.
  return Class::Member{role == "method" ? Class::Role::method : Class::Role::value,
                       e_.inputs().receive(value, type.name + "." + name)};
}

/// A property is compiled if it can be, because the host would run it once, before the program.
Value HostClasses::host_attribute(const HostObject& object, const std::string& name) {
  Host& host = *e_.request().host;
  const std::string path = object.name + "." + name;
  const bool is_instance = object.type_name != "module" && object.type_name != "type";
  if (const auto lent = is_instance ? plugin_member(object.handle, name) : std::nullopt) {
    const Value self = e_.inputs().received(object.handle);
    if (lent->role == Class::Role::property) return e_.call(lent->value, {{self}});
    if (lent->role == Class::Role::method) return e_.call("prelude.partial", {lent->value, self});
  }
  if (is_instance && !e_.plan().host_properties.contains(path) &&
      role_of(host, object.handle, name).first == "property") {
    const auto type = host_class(host.attribute(object.handle, "__class__").handle);
    try {
      return e_.call(e_.usable(host_member(*type, name)->value, name),
                     CallArguments{{e_.inputs().received(object.handle)}});
    } catch (const NeedsGrowing&) {
      throw;
    } catch (const Error& error) {
      if (!error.exception().empty() || e_.is_optional()) throw;
      e_.plan().host_properties.emplace(path, error.diagnostic());
      throw Replan();
    }
  }
  const auto given = [&] {
    const HostValue value = host.attribute(object.handle, name);
    if (value.kind == HostValue::Kind::missing)
      e_.raise("AttributeError", format("{} has no attribute '{}'", object.describe(), name));
    return e_.usable(e_.inputs().receive(value, path), name);
  };
  const std::optional<Value> assigned = e_.changes().attribute(object.handle, name, given);
  return assigned ? *assigned : given();
}

bool HostClasses::has_attribute(const HostObject& object, const std::string& name) {
  const HostChange change{HostChange::Kind::attribute, object.handle, name};
  if (e_.plan().changes.contains(change)) {
    if (const std::optional<bool> assigned = e_.changes().is_assigned(change); !assigned)
      e_.refuse("whether the attribute '{}' exists depends on data; set it to None beforehand",
                name);
    else if (*assigned)
      return true;
  }
  // A getter may raise AttributeError.
  if (role_of(*e_.request().host, object.handle, name).first == "property" &&
      object.type_name != "type")
    e_.refuse("hasattr() cannot be compiled for the property '{}'", name);
  const HostValue value = e_.request().host->attribute(object.handle, name);
  if (value.handle < 0 && value.kind == HostValue::Kind::unusable)
    e_.usable(e_.inputs().receive(value, name), name);
  return value.kind != HostValue::Kind::missing;
}

std::vector<int> HostClasses::ancestry(const Value& value) {
  const std::shared_ptr<const Class> own = e_.classes().class_of(e_.usable(value, ""));
  const auto* object = value.as<HostObject>();
  const int type = object ? e_.request().host->attribute(object->handle, "__class__").handle
                   : own  ? own->handle
                          : -1;
  std::vector<int> classes;
  if (type < 0) return classes;
  for (const HostValue& base : e_.request().host->attribute(type, "__mro__").items)
    if (base.kind == HostValue::Kind::object) classes.push_back(base.handle);
  return classes;
}

Value HostClasses::super_object() {
  const Scope* outer = e_.scope().parent;
  if (!outer || outer->host_function < 0 || e_.scope().first.is_none())
    e_.refuse(
        "super() can be compiled only directly in a method, from Python; name the base class");
  const int own = e_.request().host->variable(outer->host_function, "__class__").handle;
  const std::vector<int> classes = ancestry(e_.scope().first);
  const auto here = std::ranges::find(classes, own);
  if (here == classes.end()) e_.refuse("super() cannot be compiled here; name the base class");
  return make_object<Super>(e_.scope().first, std::vector(here + 1, classes.end()));
}

Value HostClasses::inherited(const Super& object, const std::string& name) {
  for (const int type : object.classes) {
    if (!flag(e_.request().host->attribute(type, "<owns>" + name))) continue;
    const std::optional<Class::Member> found = host_member(*host_class(type), name);
    if (!found || found->role == Class::Role::value) break;
    const Value function = e_.usable(found->value, name);
    if (found->role == Class::Role::property) return e_.call(function, {{object.self}});
    return e_.call("prelude.partial", {function, object.self});
  }
  if (name == "__init__") return Builtin{"prelude.nothing"};
  e_.refuse("super().{} cannot be compiled; name the base class", name);
}

/// What the host computed beforehand would be stale once an argument has been written.
void HostClasses::check_host_properties() const {
  const auto is_argument = [](const Container& c) { return c.role() == Container::Role::argument; };
  if (!e_.plan().host_properties.empty() &&
      (!e_.plan().changes.empty() ||
       std::ranges::any_of(e_.program.body.effects().writes, is_argument)))
    throw Error(e_.plan().host_properties.begin()->second);
}

}  // namespace triode::python

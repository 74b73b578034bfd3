#include "classes.hpp"

#include <sstream>

#include "../evaluator/calls.hpp"
#include "../host/changes.hpp"
#include "../host/host_classes.hpp"
#include "../modules/top_level.hpp"
#include "lists.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;
using Role = Class::Role;

bool is_named(const Value& value, std::string_view qualified) {
  return value.as<Builtin>() && value.as<Builtin>()->name == qualified;
}

/// Whether Python consults it behind the scenes, so that ignoring it would change the meaning.
bool is_hook(const std::string& name, Class::Kind kind) {
  static const NameSet hooks{"__new__", "__getattr__", "__getattribute__", "__setattr__"};
  if (kind == Class::Kind::named_tuple)
    return name.starts_with("__") && name != "__repr__" && name != "__str__";
  return hooks.contains(name) || (kind == Class::Kind::dataclass && name == "__init__");
}

Value with_self(const Value& callee, const Value& self) {
  const auto method = std::make_shared<Function>(*callee.as<Function>());
  method->bound.push_back(self);
  return std::shared_ptr<Object>(method);
}

Value named_tuple_class(Tracer& tracer, Args a) {
  auto& evaluator = static_cast<Evaluator&>(tracer);
  const auto text = [&](const Value& value) {
    if (!value.as<std::string>()) evaluator.wrong_type(value, "is not a name");
    return *value.as<std::string>();
  };
  const auto type = std::make_shared<Class>();
  type->name = text(a[0]);
  type->home = evaluator.scope().module;
  type->kind = Class::Kind::named_tuple;
  std::string names = a[1].items() ? join(*a[1].items(), " ", text) : text(a[1]);
  std::ranges::replace(names, ',', ' ');
  std::istringstream words(names);
  for (std::string name; words >> name;) type->fields.push_back({name});

  const std::vector<Value> defaults =
      a[2].is_none() ? std::vector<Value>() : evaluator.unpack(a[2]);
  if (defaults.size() > type->fields.size())
    evaluator.raise("TypeError", "Got more default values than field names");
  for (std::size_t k = 0; k < defaults.size(); ++k)
    type->fields[type->fields.size() - defaults.size() + k].initial = defaults[k];
  return std::shared_ptr<Object>(type);
}

Value remake(Tracer& tracer, Args a) {
  auto& evaluator = static_cast<Evaluator&>(tracer);
  const std::vector<Value>* items = a[1].items();
  if (items == nullptr || items->size() != a[0].items()->size())
    evaluator.refuse("_make() compiles for a tuple with one item for each field");
  return evaluator.classes().rebuild(a[0], *items);
}

Value replace(Tracer& tracer, Args a) {
  auto& evaluator = static_cast<Evaluator&>(tracer);
  const std::vector<Class::Field>& fields = evaluator.classes().class_of(a[0])->fields;
  const Dict& changes = *a[1].as<Dict>();
  std::vector<Value> items = *a[0].items();
  for (const std::string& name : changes.keys) {
    const auto field = std::ranges::find(fields, name, &Class::Field::name);
    if (field == fields.end())
      evaluator.raise("ValueError", format("Got unexpected field names: ['{}']", name));
    items[field - fields.begin()] = *changes.find(name);
  }
  return evaluator.classes().rebuild(a[0], std::move(items));
}

}  // namespace

std::optional<Functions::Definition> named_tuple_definition(const std::string& qualified) {
  if (qualified == "collections.namedtuple")
    return Native{"typename, field_names, *, defaults=None", named_tuple_class};
  if (qualified == "namedtuple._make") return Native{"self, iterable", remake};
  if (qualified == "namedtuple._replace") return Native{"self, /, **changes", replace};
  return std::nullopt;
}

std::shared_ptr<const Class> Classes::class_of(const Value& value) const {
  if (const auto* instance = value.as<Instance>()) return instance->type;
  if (!value.items()) return nullptr;
  const auto found = named_tuples_.find(value.as<Sequence>()->items);
  return found == named_tuples_.end() ? nullptr : found->second;
}

bool Classes::is_instance_of(const Value& value, const Value& type) {
  const auto* own = type.as<Class>();
  // The host's object may be of a subclass that the plugin does not stand in for.
  if (own ? own->is_value_type && value.as<HostObject>() : is_container(value))
    e_.refuse("isinstance() cannot be compiled for {}", value);
  if (own) {
    std::shared_ptr<const Class> kind = class_of(e_.usable(value, ""));
    while (kind && kind.get() != own) kind = kind->base;
    return kind != nullptr;
  }
  const int wanted = type.as<HostObject>()->handle;
  const std::vector<int> classes = e_.host_classes().ancestry(value);
  if (std::ranges::count(classes, wanted) > 0) return true;
  if (e_.request().host->attribute(wanted, "<abstract>").scalar.integer != 0 && classes.empty())
    e_.refuse("isinstance() cannot be compiled for an abstract class; name the types themselves");
  return false;
}

bool Classes::has_method(const Value& object, const std::string& name) {
  if (has_element_type(object)) return name != "__call__";
  const std::shared_ptr<const Class> type = class_of(object);
  const auto* host = object.as<HostObject>();
  if (host && (host->type_name == "module" || host->type_name == "type")) return false;
  const int handle = host ? host->handle : type ? type->handle : -1;
  if (handle >= 0)
    return e_.request().host->attribute(handle, "<written>" + name).scalar.integer != 0 ||
           e_.host_classes().plugin_member(handle, name);
  return type && type->members.contains(name);
}

void Classes::define_field(Class& type, const Node& statement) {
  const NameSet mentioned = read_names(statement[1]);
  const Node& given = statement[2];
  for (const char* special : {"ClassVar", "InitVar", "KW_ONLY", "typing", "dataclasses"})
    if (mentioned.contains(special))
      e_.refuse("this field cannot be compiled; give it a plain type, or drop its annotation");
  Class::Field field{statement[0].text};
  if (given.kind == Kind::call && is_named(e_.evaluate(given[0]), "dataclasses.field")) {
    for (const Node& option : std::span(given.children).subspan(1)) {
      if (option.text == "repr" || option.text == "compare") continue;
      if (option.text != "default" && option.text != "default_factory")
        e_.refuse("field() can be compiled only with a default or a default_factory");
      field.initial = e_.settled(e_.evaluate(option[0]));
      field.factory = option.text == "default_factory";
    }
  } else if (given) {
    field.initial = e_.settled(e_.evaluate(given));
    type.members.insert_or_assign(field.name, Class::Member{Role::value, *field.initial});
  }
  if (type.kind != Class::Kind::plain) type.fields.push_back(std::move(field));
}

void Classes::define_method(Class& type, const Node& statement) {
  static const std::map<std::string, Role> roles{{"staticmethod", Role::value},
                                                 {"classmethod", Role::class_method},
                                                 {"property", Role::property}};
  if (is_hook(statement.text, type.kind))
    e_.refuse("a class with '{}' cannot be compiled; use an ordinary method", statement.text);
  const Node& decorators = statement[2];
  const auto role = decorators.size() == 1 ? roles.find(decorators[0].text) : roles.end();
  type.members.insert_or_assign(
      statement.text, role == roles.end()
                          ? Class::Member{Role::method, e_.calls().define(statement)}
                          : Class::Member{role->second, e_.calls().undecorated(statement)});
}

Value Classes::define_class(const Node& statement) {
  const auto type = std::make_shared<Class>();
  type->name = statement.text;
  type->home = e_.scope().module;
  for (const Node& base : statement[0].children) {
    const Value given = base.kind == Kind::keyword ? Value() : e_.evaluate(base);
    if (e_.scope().library && given.as<Class>()) {
      type->base = std::static_pointer_cast<const Class>(*given.as<std::shared_ptr<Object>>());
      type->members = type->base->members;
      continue;
    }
    if (!is_named(given, "typing.NamedTuple"))
      e_.refuse(
          "a class with a base cannot be compiled; define its fields and methods in one class");
    type->kind = Class::Kind::named_tuple;
  }
  for (const Node& decorator : statement[2].children) {
    const bool called = decorator.kind == Kind::call;
    if (!is_named(e_.evaluate(called ? decorator[0] : decorator), "dataclasses.dataclass"))
      e_.refuse("a class can be compiled with no decorator but 'dataclass'; remove this one");
    type->kind = Class::Kind::dataclass;
    for (std::size_t k = 1; called && k < decorator.size(); ++k) {
      const Node& option = decorator[k];
      if (option.kind != Kind::keyword || option.text == "init" || option.text == "kw_only")
        e_.refuse("this option of 'dataclass' cannot be compiled; remove it");
      if (option.text == "frozen") type->frozen = e_.test(option[0]) == Expr::condition(1);
    }
  }

  for (const Node& part : statement[1].children) {
    const Setting where(e_.span, e_.span_of(part));
    const bool simple =
        (part.kind == Kind::annotated || (part.kind == Kind::assign && part.size() == 2)) &&
        part[0].kind == Kind::name;
    const auto is_own = [&](const std::string& name) { return type->members.contains(name); };
    if (simple && std::ranges::any_of(read_names(part), is_own))
      e_.refuse("an attribute of a class cannot be computed from another; use a global constant");
    if (part.kind == Kind::function) {
      define_method(*type, part);
    } else if (simple && part.kind == Kind::annotated) {
      define_field(*type, part);
    } else if (simple) {
      type->members.insert_or_assign(part[0].text,
                                     Class::Member{Role::value, e_.settled(e_.evaluate(part[1]))});
    } else if (part.kind != Kind::pass &&
               (part.kind != Kind::expression || part[0].kind != Kind::string)) {
      e_.refuse("only fields and methods can be compiled in a class; move this out of it");
    }
  }
  if (!e_.scope().library || !type->members.contains("_stands_for"))
    return e_.host_classes().as_lender(type);
  type->container = *type->members.at("_stands_for").value.as<std::string>();
  type->is_value_type = e_.scope().module->source->name != "prelude";
  return std::shared_ptr<Object>(type);
}

std::optional<Class::Member> Classes::class_member(const Class& type, const std::string& name) {
  if (type.handle >= 0) return e_.host_classes().host_member(type, name);
  const auto found = type.members.find(name);
  return found == type.members.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Value> Classes::element_rule(const std::string& function,
                                           const CallArguments& given) {
  constexpr std::string_view numpy = "numpy.";
  if (!function.starts_with(numpy) && !function.starts_with("copy.")) return std::nullopt;
  const auto has_rules = [&](const Value& value) {
    return has_element_type(value) ||
           (has_value_type(value) && !function.starts_with("numpy.random."));
  };
  std::vector<Value> candidates = given.positional;
  // As in np.concatenate([a, b]).
  if (!candidates.empty() && candidates[0].as<Sequence>() && parts_of(candidates[0]))
    std::ranges::copy(*parts_of(given.positional[0]), std::back_inserter(candidates));
  const auto subject = std::ranges::find_if(candidates, has_rules);
  if (subject == candidates.end()) return std::nullopt;

  const std::shared_ptr<const Class> type = class_of(*subject);
  std::string name = function;
  std::ranges::replace(name, '.', '_');
  if (const std::optional<Class::Member> rule = class_member(*type, name)) return rule->value;
  const std::optional<Class::Member> general = class_member(*type, "numpy_any_function");
  if (!general || !function.starts_with(numpy))
    e_.refuse("'{}' cannot be compiled for {}; compute it outside and pass the result in", function,
              *subject);
  return e_.call("prelude.partial", {general->value, function.substr(numpy.size())});
}

/// In the order of the fields.
std::vector<Value> Classes::field_values(const Class& type, CallArguments given) {
  Node parameters;
  for (const Class::Field& field : type.fields)
    parameters.children.push_back({field.keyword_only ? Kind::keyword_only : Kind::parameter,
                                   e_.span,
                                   field.name,
                                   {Node(), field.initial ? Node{Kind::none} : Node()}});
  std::vector<Value> values = e_.calls().bind_arguments(
      type.name, parameters, std::move(given), [&](const Node& parameter) {
        const Class::Field& field = type.fields[&parameter - parameters.children.data()];
        return field.factory ? e_.call(e_.usable(*field.initial, field.name), CallArguments{})
                             : *field.initial;
      });
  for (Value& value : values) value = e_.settled(value);
  return values;
}

Value Classes::construct(const std::shared_ptr<const Class>& type, CallArguments given) {
  if (!type->obstacle.empty())
    e_.refuse(
        "'{}' cannot be called in compiled code, because {}; make the object outside and pass it "
        "in",
        type->name, type->obstacle);
  if (type->kind == Class::Kind::named_tuple) {
    Value tuple = Value::tuple(field_values(*type, std::move(given)));
    named_tuples_[tuple.as<Sequence>()->items] = type;
    return tuple;
  }
  const Value fields = e_.lists().new_dict();
  Value self = make_object<Instance>(type, fields);
  const char* hook = type->kind == Class::Kind::plain ? "__init__" : "__post_init__";
  const bool hooked = class_member(*type, hook).has_value();
  if (type->kind == Class::Kind::dataclass || !hooked) {
    const std::vector<Value> values = field_values(*type, std::exchange(given, {}));
    for (std::size_t k = 0; k < values.size(); ++k)
      e_.store_item(fields, type->fields[k].name, values[k]);
  }
  if (hooked) e_.call(e_.attribute(self, hook), std::move(given));
  return self;
}

std::string Classes::address_of(const Class& type) const {
  const bool is_in_file = type.home && !type.home->scope.library && !e_.request().host;
  return is_in_file ? format("{}\n{}", type.home->source->name, type.name) : type.name;
}

/// Nothing if the object has no class of the user's, or if a built-in method may be meant.
std::optional<Value> Classes::own_attribute(const Value& object, const std::string& name) {
  const std::shared_ptr<const Class> held = class_of(object);
  const Class* type = held ? held.get() : object.as<Class>();
  if (type == nullptr) return std::nullopt;
  const bool is_internal = name == "_storage" || name == "_dtype" || name.starts_with("numpy_");
  if (has_element_type(object) && is_internal && !e_.scope().library)
    e_.raise("AttributeError", format("{} has no attribute '{}'", object, name));
  if (const auto* instance = object.as<Instance>()) {
    if (const Value* field = instance->fields.as<Dict>()->find(name)) return *field;
  } else if (held) {
    const auto field = std::ranges::find(type->fields, name, &Class::Field::name);
    if (field != type->fields.end()) return object.items()->at(field - type->fields.begin());
    if (name == "_replace" || name == "_make") return std::nullopt;
  }

  const std::optional<Class::Member> found = class_member(*type, name);
  if (!found && (has_element_type(object) || is_container(object)))
    e_.refuse("'{}' cannot be compiled for {}; compute it outside and pass the result in", name,
              object);
  if (!found && (name.starts_with('_') || object.items())) return std::nullopt;
  if (!found) e_.raise("AttributeError", format("{} has no attribute '{}'", object, name));
  const Value value = e_.usable(found->value, name);
  if (found->role == Role::value || (found->role == Role::method && !held)) return value;
  if (!value.as<Function>() || (found->role == Role::property && !held)) return std::nullopt;
  if (found->role == Role::property) return e_.call(value, CallArguments{{object}});
  if (found->role == Role::method) return with_self(value, object);
  return with_self(value,
                   held ? std::shared_ptr<Object>(std::const_pointer_cast<Class>(held)) : object);
}

void Classes::set_attribute(const Value& object, const std::string& name, const Value& value) {
  if (rebind_member(e_, object, name, value)) return;
  if (const auto* host = object.as<HostObject>())
    return e_.changes().set_attribute(*host, name, value);
  const auto* instance = object.as<Instance>();
  // As after `matrix.data *= 2`.
  const Value* old = has_value_type(object) ? instance->fields.as<Dict>()->find(name) : nullptr;
  if (old && identical(*old, value)) return;
  const std::optional<Class::Member> member =
      instance ? class_member(*instance->type, name) : std::nullopt;
  if (!instance || has_element_type(object) || (is_container(object) && !e_.scope().library) ||
      (member && member->role == Role::property))
    e_.refuse(
        "this attribute of {} cannot be assigned; write into it with [...], or return the new "
        "value",
        object);
  if (instance->type->frozen)
    e_.raise("AttributeError", format("cannot assign to field '{}'", name));
  e_.store_item(instance->fields, name, value);
}

bool Classes::alike(const Value& a, const Value& b) const {
  if (!parts_of(b) || parts_of(a)->size() != parts_of(b)->size() || class_of(a) != class_of(b))
    return false;
  if (dict_of(a)) return dict_of(b) && dict_of(a)->keys == dict_of(b)->keys;
  return b.as<Sequence>() && a.as<Sequence>()->kind == b.as<Sequence>()->kind;
}

Value Classes::rebuild(const Value& model, std::vector<Value> parts) {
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

}  // namespace triode::python

// The analysis's model of objects: what their attributes and items may be.

#include "effects.hpp"
#include "libraries.hpp"

namespace triode::python {
namespace {

/// A loop such as `node = node.parent` would otherwise make ever longer names.
constexpr int library_depth = 5;

bool is_item(const std::string& field) { return field.starts_with('['); }

/// The array or the list itself, rather than a view of it.
Thing* whole(Thing* thing) { return thing->kind == Thing::Kind::part ? thing->owner : thing; }

bool is_decorated(const Thing* function, std::string_view name) {
  return function->kind == Thing::Kind::function && function->node->kind != Kind::lambda &&
         std::ranges::count((*function->node)[2].children, name, &Node::text) > 0;
}

/// A class and all that it derives from.
void add_ancestors(Thing* type, Things& found) {
  if (!found.insert(type).second || type->kind != Thing::Kind::class_) return;
  for (Thing* base : type->fields["__bases__"]) add_ancestors(base, found);
}

Things ancestors(const Things& types) {
  Things found;
  for (Thing* type : types) add_ancestors(type, found);
  return found;
}

}  // namespace

void add_reachable(Thing* thing, Things& found) {
  using enum Thing::Kind;
  if (thing->kind == module || thing->kind == library || !found.insert(thing).second) return;
  for (const auto& [name, values] : thing->fields)
    for (Thing* value : values) add_reachable(value, found);
  const bool holds_owner = thing->kind != array && thing->kind != container &&
                           thing->kind != iterator && thing->kind != opaque &&
                           thing->kind != instance;
  if (holds_owner && thing->owner) add_reachable(thing->owner, found);
}

Thing* EffectAnalysis::thing(Sort kind, const Node* node, Thing* owner, const std::string& name) {
  const Effects* context = kind == Sort::frame ? now_ : nullptr;
  const auto [entry, added] = things_.try_emplace(
      {kind, node, owner, name, context},
      Thing{.kind = kind, .node = node, .owner = owner, .name = name, .maker = now_});
  changed_ = changed_ || added;
  return &entry->second;
}

Thing* EffectAnalysis::allocate(Sort kind, const Node& site, const Things& items,
                                const std::string& name) {
  Thing* made = thing(kind, &site, scope_, name);
  flow(items, made, "[");
  return made;
}

Thing* EffectAnalysis::library(const std::string& name) {
  return thing(Sort::library, nullptr, nullptr, name);
}

Thing* EffectAnalysis::find(const Module& module) const {
  const auto found = std::ranges::find(modules_, &module, &Thing::module);
  return found == modules_.end() ? nullptr : *found;
}

Thing* EffectAnalysis::module_thing(Module& module) {
  if (Thing* known = find(module)) return known;
  Thing* made = thing(Sort::module, module.syntax.get(), nullptr, module.source->name);
  made->module = &module;
  return modules_.emplace_back(made);
}

void EffectAnalysis::flow(const Things& values, Thing* holder, const std::string& field) {
  if (holder->kind == Sort::array) return;
  const auto [entry, added] = holder->fields.try_emplace(field);
  const std::size_t before = entry->second.size();
  entry->second.insert(values.begin(), values.end());
  changed_ = changed_ || added || entry->second.size() != before;
}

void EffectAnalysis::write(Thing* holder, const std::string& field) {
  changed_ = now_->writes.emplace(holder, field).second || changed_;
}

void EffectAnalysis::mutate(const Things& values) {
  for (Thing* value : values) {
    Thing* object = whole(value);
    if (object->kind == Sort::variables) object = object->owner;
    if (object->kind != Sort::library && object->kind != Sort::function) write(object, any_field);
  }
}

/// With `any_field`, what any of them holds.
Things EffectAnalysis::field(Thing* holder, const std::string& name) {
  now_->reads.emplace(holder, name);
  Things found;
  for (const auto& [key, values] : holder->fields)
    if (key == name || key == any_field || name == any_field)
      found.insert(values.begin(), values.end());
  return found;
}

Things EffectAnalysis::members(Thing* type, const std::string& name) {
  Things found;
  for (Thing* ancestor : ancestors({type}))
    if (ancestor->kind == Sort::class_) found.merge(field(ancestor, name));
  return found;
}

Things EffectAnalysis::attribute(const Things& objects, const std::string& name, const Node& site) {
  Things found;
  const auto add_members = [&](Thing* type, Thing* self) {
    for (Thing* member : members(type, name)) {
      if (is_decorated(member, "setter")) continue;
      Thing* first = is_decorated(member, "classmethod") ? type : self;
      if (member->kind != Sort::function || !first || is_decorated(member, "staticmethod")) {
        found.insert(member);
      } else if (is_decorated(member, "property") || is_decorated(member, "cached_property")) {
        found.merge(call_function(member, {{{self}}}));
      } else {
        Thing* method = thing(Sort::method, member->node, first);
        flow({member}, method, "__func__");
        found.insert(method);
      }
    }
  };
  for (Thing* given : objects) {
    Thing* object = whole(given);
    if (name == "__dict__" || name == "__globals__") {
      while (name == "__globals__" && object->owner) object = object->owner;
      found.insert(thing(Sort::variables, nullptr, object));
      continue;
    }
    found.merge(field(object, name));
    switch (object->kind) {
      case Sort::module: break;
      case Sort::class_: add_members(object, nullptr); break;
      case Sort::function:
        if (name.ends_with("defaults__"))
          found.insert(allocate(Sort::container, site, field(object, any_field)));
        break;
      case Sort::library:
        found.insert(std::ranges::count(object->name, '.') < library_depth
                         ? library(object->name + "." + name)
                         : object);
        break;
      case Sort::instance:
        for (Thing* type : Things(object->fields["__class__"])) add_members(type, object);
        if (std::ranges::any_of(ancestors(object->fields["__class__"]), [&](const Thing* base) {
              return base->kind != Sort::class_ && libraries::changes_self(name);
            }))
          found.insert(thing(Sort::part, nullptr, object, name));
        break;
      default:
        if (libraries::is_description(name)) break;
        found.insert(thing(Sort::part, nullptr, object, name));
        // It may be a record of the arguments that it was made from.
        if (object->kind == Sort::opaque) found.merge(field(object, "<arguments>"));
    }
  }
  return found;
}

void EffectAnalysis::store_attribute(const Things& objects, const std::string& name,
                                     const Things& values) {
  for (Thing* given : objects) {
    Thing* object = whole(given);
    flow(values, object, name);
    // Compiled code reads no other attribute of a function.
    if (object->kind != Sort::function || name.ends_with("defaults__") || name == "__code__")
      write(object, name);
    if (object->kind != Sort::instance) continue;
    for (Thing* type : Things(object->fields["__class__"]))
      for (Thing* member : members(type, name))
        if (is_decorated(member, "setter")) call_function(member, {{{object}, values}});
  }
  special(objects, "__setattr__", values);
}

Things EffectAnalysis::held_by(const Things& objects) {
  Things found;
  for (Thing* object : objects)
    for (const auto& [key, values] : whole(object)->fields)
      if (is_item(key)) found.insert(values.begin(), values.end());
  return found;
}

/// An empty key may be any.
Things EffectAnalysis::items(const Things& objects, const std::string& key) {
  Things found = use(objects, {});
  for (Thing* given : objects) {
    Thing* object = whole(given);
    for (const auto& [name, values] : object->fields)
      if (key.empty() ? is_item(name) : name == "[" || name == "[" + key)
        found.insert(values.begin(), values.end());
    if (object->kind == Sort::array || object->kind == Sort::opaque) found.insert(object);
    if (object->kind == Sort::opaque) found.merge(field(object, "<arguments>"));
    if (object->kind == Sort::variables)
      found.merge(field(object->owner, key.empty() ? any_field : key));
    if (object->kind == Sort::library && object->name == "sys.modules")
      found.insert(modules_.begin(), modules_.end());
    if (object->kind == Sort::iterator && object->maker != now_) {
      write(object, any_field);
      for (const auto& [holder, name] : object->maker->writes) write(holder, name);
    }
  }
  return found;
}

void EffectAnalysis::store_item(const Things& objects, const std::string& key,
                                const Things& values) {
  for (Thing* given : objects) {
    Thing* object = whole(given);
    if (object->kind == Sort::variables) {
      store_attribute({object->owner}, key.empty() ? any_field : key, values);
    } else if (object->kind != Sort::library) {
      flow(values, object, "[" + key);
      write(object, any_field);
    }
  }
  special(objects, "__setitem__", values);
}

}  // namespace triode::python

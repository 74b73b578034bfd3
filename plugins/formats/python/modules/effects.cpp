// The analysis's walk over statements and expressions.

#include "effects.hpp"

#include <utility>

#include "libraries.hpp"

namespace triode::python {
namespace {

/// Whether it is false in a module that has been imported.
bool is_main_guard(const Node& test) {
  if (test.kind == Kind::logical)
    return test.text == "and" && std::ranges::any_of(test.children, is_main_guard);
  if (test.kind != Kind::compare || test.size() != 2 || test[1].text != "==") return false;
  return NameSet{test[0].text, test[1][0].text} == NameSet{"__name__", "__main__"};
}

void add_globals(const Node& node, NameSet& names) {
  if (node.kind == Kind::global) names.merge(read_names(node));
  if (node.kind == Kind::function || node.kind == Kind::async_function) return;
  for (const Node& child : node.children) add_globals(child, names);
}

/// Marks a name that a function declares global, among those that are its own.
std::string as_global(const std::string& name) { return "global " + name; }

/// A dict's constant key; empty if it could be any.
std::string key_of(const Node& node) { return node.kind == Kind::string ? node.text : ""; }

bool has_star(const Node& node) {
  return std::ranges::count(node.children, Kind::starred, &Node::kind) > 0;
}

}  // namespace

std::string name_spelt_by(const Node& node) {
  return node.kind == Kind::string ? node.text : any_field;
}

const Effects& EffectAnalysis::add_root(Module& module, const std::string& name) {
  return roots_.emplace_back(Root{{module_thing(module), name}, {}}).effects;
}

void EffectAnalysis::begin(Effects& effects, Thing* module) {
  now_ = &effects;
  scope_ = module;
  entered_.clear();
}

void EffectAnalysis::solve() {
  do {
    changed_ = false;
    // NOLINTNEXTLINE(modernize-loop-convert): imports add to it.
    for (std::size_t k = 0; k < modules_.size(); ++k) {
      for (const Node& statement : modules_[k]->node->children) {
        begin(effects_[&statement], modules_[k]);
        walk(statement);
      }
    }
    for (Root& root : roots_) {
      begin(root.effects, root.variable.first);
      call(lookup(root.variable.second), {}, {scope_->node});
    }
  } while (changed_);
}

const NameSet& EffectAnalysis::locals_of(const Node& scope) {
  const auto [entry, added] = locals_.try_emplace(&scope);
  NameSet& names = entry->second;
  if (!added) return names;
  if (scope.kind == Kind::block) return names = bound_names(scope);
  if (scope.kind == Kind::comprehension) {
    for (std::size_t k = 1; k < scope.size(); ++k) names.merge(read_names(scope[k][0]));
    return names;
  }
  names = scope.kind == Kind::class_ ? bound_names(scope[1]) : local_names(scope);
  NameSet globals;
  add_globals(scope[1], globals);
  for (const std::string& name : globals) {
    names.erase(name);
    names.insert(as_global(name));
  }
  return names;
}

/// The scope whose variable it is.
Thing* EffectAnalysis::home_of(const std::string& name) {
  Thing* scope = scope_;
  for (bool global = false; scope->kind != Sort::module; scope = scope->owner) {
    // The functions in a class do not see its variables.
    if (scope->kind == Sort::class_ && scope != scope_) continue;
    const NameSet& locals = locals_of(*scope->node);
    global = global || locals.contains(as_global(name));
    if (!global && locals.contains(name)) break;
  }
  return scope;
}

Things EffectAnalysis::lookup(const std::string& name) {
  Thing* home = home_of(name);
  Things found = field(home, name);
  if (home->kind == Sort::class_) {
    Thing* const inner = std::exchange(scope_, home->owner);
    found.merge(lookup(name));
    scope_ = inner;
  }
  if (home->kind != Sort::module || locals_of(*home->node).contains(name)) return found;
  Things sources = home->fields["<stars>"];
  sources.insert(library("builtins"));
  found.merge(attribute(sources, name, *home->node));
  return found;
}

void EffectAnalysis::bind(const std::string& name, const Things& values) {
  Thing* home = home_of(name);
  flow(values, home, name);
  if (home != scope_) {
    write(home, name);
  } else if (home->kind == Sort::module) {
    now_->binds.emplace(home, name);
  }
}

void EffectAnalysis::assign(const Node& target, const Things& values) {
  switch (target.kind) {
    case Kind::name: return bind(target.text, values);
    case Kind::attribute: return store_attribute(walk(target[0]), target.text, values);
    case Kind::starred: return assign(target[0], {allocate(Sort::container, target, values)});
    case Kind::subscript:
      walk(target[1]);
      return store_item(walk(target[0]), key_of(target[1]),
                        target[1].kind == Kind::slice ? held_by(values) : values);
    default:
      for (std::size_t k = 0; k < target.size(); ++k)
        assign(target[k], items(values, has_star(target) ? "" : std::to_string(k)));
  }
}

Things EffectAnalysis::walk_children(const Node& node) {
  Things all;
  for (const Node& child : node.children) all.merge(walk(child));
  return all;
}

Things EffectAnalysis::display(const Node& node) {
  Thing* made = allocate(Sort::container, node, {});
  const bool by_position = node.kind == Kind::tuple && !has_star(node);
  for (std::size_t k = 0; k < node.size(); ++k) {
    const Node& part = node[k];
    if (part.kind != Kind::pair) {
      flow(walk(part), made, by_position ? format("[{}", k) : "[");
    } else if (part[0]) {
      flow(walk_children(part), made, "[" + key_of(part[0]));
    } else {
      flow(items(walk(part[1])), made, "[");
    }
  }
  return {made};
}

Things EffectAnalysis::comprehension(const Node& node) {
  const Things first = walk(node[1][1]);
  Thing* const outer = std::exchange(scope_, thing(Sort::frame, &node, scope_));
  for (std::size_t k = 1; k < node.size(); ++k) {
    assign(node[k][0], items(k == 1 ? first : walk(node[k][1])));
    for (std::size_t condition = 2; condition < node[k].size(); ++condition)
      walk(node[k][condition]);
  }
  const Things elements = walk(node[0]);
  scope_ = outer;
  return {allocate(node.text == "generator" ? Sort::iterator : Sort::container, node, elements)};
}

/// A function, a lambda or a class, after its decorators.
Things EffectAnalysis::definition(const Node& node) {
  Thing* made = thing(node.kind == Kind::class_ ? Sort::class_ : Sort::function, &node, scope_);
  if (node.kind == Kind::class_) {
    flow(walk(node[0]), made, "__bases__");
    Thing* const outer = std::exchange(scope_, made);
    walk(node[1]);
    scope_ = outer;
    for (const Node& base : node[0].children) {
      for (Thing* type : walk(base)) {
        Things hooks = members(type, "__init_subclass__");
        if (base.text == "metaclass")
          for (const char* hook : {"__new__", "__init__"}) hooks.merge(members(type, hook));
        call(hooks, {.loose = {made}}, {&node});
      }
    }
  } else {
    for (const Node& parameter : node[0].children) {
      walk(parameter[0]);
      flow(walk(parameter[1]), made, "=" + parameter.text);
    }
    if (node.kind == Kind::lambda) return {made};
    if (node.size() > 3) walk(node[3]);
  }
  Things result{made};
  for (auto next = node[2].children.rbegin(); next != node[2].children.rend(); ++next) {
    Things decorators = walk(*next);
    // A library's decorator is taken to return something that does what the function does.
    const auto foreign = std::erase_if(decorators, [](const Thing* decorator) {
      return decorator->kind == Sort::library || decorator->kind == Sort::array ||
             (decorator->kind == Sort::opaque && decorator->name != "functools.partial");
    });
    Things decorated = call(decorators, {{result}}, {&*next});
    if (foreign > 0 || next->text == "setter") decorated.merge(result);
    result = std::move(decorated);
  }
  return result;
}

void EffectAnalysis::update(const Node& statement) {
  const Things operand = walk(statement[1]);
  Things old = walk(statement[0]);
  mutate(old);
  for (Thing* object : old)
    if (object->kind == Sort::container || object->kind == Sort::opaque)
      flow(items(operand), object, "[");
  Things result = use(old, operand);
  result.merge(special(old, "__i", operand));
  result.merge(old);
  // A number becomes an array if the operand is one.
  result.insert(allocate(Sort::opaque, statement, {}, "builtins"));
  assign(statement[0], result);
}

/// Returns the last of the modules that it names.
Thing* EffectAnalysis::import_module(const std::string& name, const Node& site) {
  Thing* package = nullptr;
  for (const auto& [prefix, file] : finder_(name, site.span)) {
    Thing* next = file ? module_thing(*file) : library(prefix);
    if (file) now_->imports.insert(next);
    if (package && file) flow({next}, package, libraries::last_name(prefix));
    package = next;
  }
  return package;
}

void EffectAnalysis::import(const Node& statement) {
  for (const Node& alias : statement.children) {
    const std::string name = *bound_names(alias).begin();
    if (statement.kind == Kind::import) {
      Thing* last = import_module(alias.text, statement);
      bind(name, {alias[0] ? last : import_module(name, statement)});
      continue;
    }
    Thing* source = import_module(statement.text, statement);
    if (alias.text != "*") {
      import_module(submodule_name(statement.text, alias.text), statement);
      bind(name, attribute({source}, alias.text, statement));
    } else if (source->kind == Sort::library) {
      flow({source}, scope_, "<stars>");
    } else {
      field(source, "__all__");
      for (const auto& [variable, values] : source->fields) {
        bind(variable, values);
        now_->copies.insert({{scope_, variable}, {source, variable}});
      }
    }
  }
}

/// What an expression may be. A statement's result means nothing.
Things EffectAnalysis::walk(const Node& node) {
  switch (node.kind) {
    case Kind::string: return {library("builtins.str")};
    case Kind::name: return lookup(node.text);
    case Kind::attribute: return attribute(walk(node[0]), node.text, node);
    case Kind::subscript: {
      walk(node[1]);
      const Things objects = walk(node[0]);
      // Only a tuple keeps its items under their positions.
      Things found = items(objects, node[1].kind == Kind::integer ? node[1].text : key_of(node[1]));
      if (node[1].kind != Kind::slice) return found;
      // A slice of an array is a view, and a slice of a list is a new list.
      Things slices{allocate(Sort::container, node, held_by(objects))};
      for (Thing* part : found)
        if (part->kind == Sort::array || part->kind == Sort::opaque) slices.insert(part);
      return slices;
    }
    case Kind::call: return call_expression(node, false);
    case Kind::starred: return items(walk(node[0]));
    case Kind::unary:
    case Kind::binary:
    case Kind::compare:
    case Kind::fstring: {
      const Things operands = walk_children(node);
      Things result = use(operands, operands);
      for (Thing* operand : operands)
        if (operand->kind == Sort::iterator) items({operand});
      if (!operands.empty())
        result.insert(allocate(Sort::opaque, node, held_by(operands), "builtins"));
      return result;
    }
    case Kind::named: {
      Things value = walk(node[1]);
      assign(node[0], value);
      return value;
    }
    case Kind::tuple:
    case Kind::list:
    case Kind::set:
    case Kind::dict: return display(node);
    case Kind::comprehension: return comprehension(node);
    case Kind::lambda: return definition(node);
    case Kind::return_: flow(walk(node[0]), scope_, "<result>"); break;
    case Kind::yield: {
      const Things value = walk(node[0]);
      Thing* stream = allocate(Sort::iterator, node, node.text.empty() ? value : items(value));
      flow({stream}, scope_, "<result>");
      break;
    }
    case Kind::expression:
      return node[0].kind == Kind::call ? call_expression(node[0], true) : walk(node[0]);
    case Kind::assign: {
      const Things value = walk(node.children.back());
      for (std::size_t k = 0; k + 1 < node.size(); ++k) assign(node[k], value);
      break;
    }
    case Kind::annotated:
      walk(node[1]);
      if (node[2]) assign(node[0], walk(node[2]));
      break;
    case Kind::update: update(node); break;
    case Kind::del:
      for (const Node& target : node.children) assign(target, {});
      break;
    case Kind::if_: return is_main_guard(node[0]) ? walk(node[2]) : walk_children(node);
    case Kind::for_:
      assign(node[0], items(walk(node[1])));
      walk(node[2]);
      return walk(node[3]);
    case Kind::with:
      for (const Node& item : node[0].children) {
        Things managers = walk(item[0]);
        special(managers, "__exit__", {});
        managers.merge(special(managers, "__enter__", {}));
        managers.merge(held_by(managers));
        assign(item[1], managers);
      }
      return walk(node[1]);
    case Kind::handler:
      if (!node.text.empty()) bind(node.text, {});
      return walk_children(node);
    case Kind::match: {
      Things parts;
      for (Thing* subject : walk(node[0])) add_reachable(subject, parts);
      for (std::size_t k = 1; k < node.size(); ++k) {
        for (const Node& name : node[k][0].children) bind(name.text, parts);
        walk_children(node[k]);
      }
      break;
    }
    case Kind::function:
    case Kind::async_function:
    case Kind::class_: bind(node.text, definition(node)); break;
    case Kind::type_alias: bind(node[0].text, {}); break;
    case Kind::import:
    case Kind::import_from: import(node); break;
    case Kind::global:
    case Kind::nonlocal: break;
    default: return walk_children(node);
  }
  return {};
}

}  // namespace triode::python

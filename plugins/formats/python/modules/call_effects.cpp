// The analysis's model of calls: the script's own functions are walked, and the rest looked up.

#include <utility>

#include "effects.hpp"
#include "libraries.hpp"

namespace triode::python {
namespace {

/// The `name` of a Thing that is a generator of random numbers.
const std::string generator_name = "numpy.generator";

Things generators_among(Things things) {
  std::erase_if(things, [](const Thing* thing) { return thing->name != generator_name; });
  return things;
}

bool is_in_place(const std::string& method) {
  static const NameSet others{"__index__", "__init__",   "__init_subclass__",
                              "__int__",   "__invert__", "__iter__"};
  return method.starts_with("__i") && !others.contains(method);
}

/// Whether an operator, a loop or a built-in may call it on an object that is merely read.
bool is_implicit(const std::string& method) {
  static const NameSet others{"__call__",    "__del__",           "__delitem__", "__enter__",
                              "__exit__",    "__init__",          "__new__",     "__post_init__",
                              "__setattr__", "__init_subclass__", "__setitem__"};
  return method.starts_with("__") && !others.contains(method) && !is_in_place(method);
}

bool is_code(const Thing* thing) {
  return thing->kind == Thing::Kind::function || thing->kind == Thing::Kind::method;
}

Things joined(Things some, const Things& more) {
  some.insert(more.begin(), more.end());
  return some;
}

bool is_positional(const Node& parameter) {
  return parameter.kind == Kind::positional_only || parameter.kind == Kind::parameter;
}

/// For an argument of np.seterr.
bool may_ask_to_raise(const Node& argument) {
  const Node& value = argument.kind == Kind::keyword ? argument[0] : argument;
  return value.kind != Kind::string || (value.text != "ignore" && value.text != "warn");
}

/// The call's k-th argument, if the call is written out and has one.
const Node& argument_of(const Node& site, std::size_t k) {
  static const Node absent;
  return site.kind == Kind::call && k + 1 < site.size() ? site[k + 1] : absent;
}

}  // namespace

Things EffectAnalysis::Arguments::all() const {
  Things found = loose;
  for (const Things& values : positional) found.insert(values.begin(), values.end());
  for (const auto& [name, values] : named) found.insert(values.begin(), values.end());
  return found;
}

Things EffectAnalysis::Arguments::at(std::size_t k) const {
  return k < positional.size() ? positional[k] : loose;
}

Things EffectAnalysis::Arguments::outputs(const std::string& name, bool is_method) const {
  Things found;
  for (const auto& [keyword, values] : named)
    if (libraries::is_output(keyword)) found = joined(values, held_by(values));
  const std::optional<std::size_t> place = libraries::output_position(libraries::last_name(name));
  if (!place || (!is_method && !name.starts_with("numpy."))) return found;
  const std::size_t k = *place - (is_method ? 1 : 0);
  return k < positional.size() ? joined(found, positional[k]) : found;
}

Things EffectAnalysis::call_expression(const Node& node, bool for_effect) {
  const Things callees = walk(node[0]);
  Arguments given;
  bool in_order = true;
  for (std::size_t k = 1; k < node.size(); ++k) {
    const Node& argument = node[k];
    in_order = in_order && argument.kind != Kind::starred;
    if (argument.kind == Kind::keyword && argument.text.empty()) {
      given.loose.merge(items(walk(argument[0])));
    } else if (argument.kind == Kind::keyword) {
      given.named[argument.text] = walk(argument[0]);
    } else if (in_order) {
      given.positional.push_back(walk(argument));
    } else {
      given.loose.merge(walk(argument));
    }
  }
  if (node[0].kind != Kind::attribute || node[0].text != "defvjp")
    return call(callees, given, {&node, for_effect});
  // The rules of a custom_vjp count as called whenever it is.
  for (Thing* function : walk(node[0][0])) {
    flow(given.all(), function, "<rules>");
    write(function, "<rules>");
  }
  return {};
}

Things EffectAnalysis::call(const Things& callees, const Arguments& given, const Site& site) {
  Things results;
  for (Thing* callee : callees) {
    for (Thing* rule : field(callee, "<rules>"))
      if (rule->kind == Sort::function) call_function(rule, {.loose = given.all()});
    if (callee->kind == Sort::function) {
      results.merge(call_function(callee, given));
      continue;
    }
    if (callee->kind == Sort::class_) {
      results.merge(construct(callee, given, *site.node));
      continue;
    }
    if (!forwarding_.insert(callee).second) continue;
    if (callee->kind == Sort::method) {
      Arguments with_self = given;
      with_self.positional.insert(with_self.positional.begin(), Things{callee->owner});
      results.merge(call(Things(callee->fields["__func__"]), with_self, site));
    } else if (callee->kind == Sort::instance) {
      results.merge(call(attribute({callee}, "__call__", *site.node), given, site));
    } else if (callee->kind == Sort::library) {
      results.merge(call_library(callee->name, {}, given, site));
    } else if (callee->kind == Sort::part) {
      const bool foreign = callee->owner->kind == Sort::opaque;
      const std::string type = foreign ? callee->owner->name : "builtins.object";
      results.merge(call_library(type + "." + callee->name, {callee->owner}, given, site));
    } else if (callee->kind == Sort::opaque) {
      results.merge(call_wrapper(callee, given, site));
    }
    forwarding_.erase(callee);
  }
  return results;
}

/// An object such as a partial() calls what it was given, with the rest of what it was given.
Things EffectAnalysis::call_wrapper(Thing* wrapper, const Arguments& given, const Site& site) {
  const Things kept = field(wrapper, "<arguments>");
  if (kept.empty())
    return call_library(libraries::first_name(wrapper->name) + ".__call__", {}, given, site);
  if (wrapper->name != "functools.partial") return call(kept, given, site);
  return call(kept, {.loose = joined(kept, given.all())}, site);
}

Things EffectAnalysis::call_function(Thing* function, const Arguments& given) {
  const Node& node = *function->node;
  Thing* frame = thing(Sort::frame, &node, function->owner);
  Thing* const caller = std::exchange(scope_, frame);
  std::size_t next = 0;
  for (const Node& parameter : node[0].children) {
    Things values = is_positional(parameter) ? given.at(next++) : given.loose;
    if (parameter.kind == Kind::rest)
      for (; next < given.positional.size(); ++next) values.merge(given.at(next));
    for (const auto& [name, named] : given.named)
      if (name == parameter.text || parameter.kind == Kind::keyword_rest)
        values.insert(named.begin(), named.end());
    if (parameter.kind == Kind::rest || parameter.kind == Kind::keyword_rest)
      values = {allocate(Sort::container, parameter, values)};
    values.merge(Things(function->fields["=" + parameter.text]));
    flow(values, frame, parameter.text);
  }
  if (entered_.insert(frame).second) {
    const Things outer = std::exchange(forwarding_, {});
    const Things value = walk(node[1]);
    if (node.kind == Kind::lambda) flow(value, frame, "<result>");
    forwarding_ = outer;
  }
  scope_ = caller;
  return frame->fields["<result>"];
}

Things EffectAnalysis::construct(Thing* type, const Arguments& given, const Node& site) {
  Thing* self = thing(Sort::instance, &site, scope_, type->node->text);
  flow({type}, self, "__class__");
  std::size_t next = 0;
  for (const Node& part : (*type->node)[1].children) {
    if (part.kind != Kind::annotated) continue;
    // A field of a dataclass or of a named tuple.
    const auto named = given.named.find(part[0].text);
    const Things values = named == given.named.end() ? given.at(next++) : named->second;
    flow(values, self, part[0].text);
    flow(values, self, "[");
    for (Thing* initial : members(type, part[0].text))
      if (initial->name == "dataclasses.field")
        flow(call({initial}, {}, {&part}), self, part[0].text);
  }
  for (const char* hook : {"__new__", "__init__", "__post_init__"})
    call(attribute({self}, hook, site), given, {&site});
  return {self};
}

/// Calls the special methods of the script's own classes. The name "" stands for the implicit ones,
/// and "__i" for those of augmented assignment.
Things EffectAnalysis::special(const Things& objects, const std::string& name,
                               const Things& operands) {
  Things results;
  for (Thing* object : objects) {
    if (object->kind != Sort::instance) continue;
    for (Thing* type : Things(object->fields["__class__"])) {
      for (Thing* method : members(type, name.size() > 3 ? name : any_field)) {
        if (method->kind != Sort::function) continue;
        const std::string& own = method->node->text;
        if (name.empty() ? is_implicit(own) : name != "__i" || is_in_place(own))
          results.merge(call_function(method, {.positional = {{object}}, .loose = operands}));
      }
    }
  }
  return results;
}

/// Whatever reading the objects may run.
Things EffectAnalysis::use(const Things& objects, const Things& operands) {
  return special(objects, "", operands);
}

/// exec() or eval().
void EffectAnalysis::run_text(const std::string& name, const Node& site) {
  const Node& text = argument_of(site, 0);
  if (text.kind == Kind::string) {
    try {
      if (!texts_.contains(&text))
        texts_[&text] = python::parse(
            std::make_shared<SourceFile>(SourceFile{site.span.file->name, text.text}));
    } catch (const Error&) {
      // Python will not run it either.
      return;
    }
    walk(texts_.at(&text));
    return;
  }
  // An expression that is not written out is taken to be a value that the user has typed.
  if (name == "eval") return;
  for (Thing* module : modules_) write(module, any_field);
}

/// The built-ins that reach variables and attributes by their names. Nothing for the others.
std::optional<Things> EffectAnalysis::reflect(const std::string& name, const Arguments& given,
                                              const Node& site) {
  const std::string function = libraries::last_name(name);
  if (name == "importlib.import_module" || name == "builtins.__import__") {
    if (argument_of(site, 0).kind != Kind::string) return Things(modules_.begin(), modules_.end());
    return Things{import_module(argument_of(site, 0).text, site)};
  }
  if (name == "importlib.reload") {
    mutate(given.at(0));
    return given.at(0);
  }
  if (name != "builtins." + function && name != "builtins.object.__setattr__") return std::nullopt;
  if (function == "getattr") {
    Things found = attribute(given.at(0), name_spelt_by(argument_of(site, 1)), site);
    found.merge(given.at(2));
    return found;
  }
  if (function == "setattr" || function == "delattr" || function == "__setattr__") {
    store_attribute(given.at(0), name_spelt_by(argument_of(site, 1)), given.at(2));
    return Things{};
  }
  if (function == "exec" || function == "eval") {
    run_text(function, site);
    return Things{};
  }
  if (function == "type" && given.positional.size() == 1)
    return attribute(given.at(0), "__class__", site);
  if (function == "vars" && !given.positional.empty())
    return attribute(given.at(0), "__dict__", site);
  if (function == "globals" || function == "locals" || function == "vars") {
    Thing* scope = scope_;
    while (function == "globals" && scope->owner) scope = scope->owner;
    return Things{thing(Sort::variables, nullptr, scope)};
  }
  if (function == "super" && scope_->kind == Sort::frame && (*scope_->node)[0].size() > 0)
    return field(scope_, (*scope_->node)[0][0].text);
  return std::nullopt;
}

void EffectAnalysis::library_writes(const std::string& name, const Things& self,
                                    const Arguments& given, const Site& site) {
  const std::string function = libraries::last_name(name);
  const Things all = given.all();
  // As in `list.append(TABLE, 1)`.
  const bool unbound = self.empty() && libraries::is_method_of_type(name);
  if ((libraries::changes_self(function) || function == any_field) && (unbound || !self.empty())) {
    const Things stored = function == "append" ? all : joined(all, held_by(all));
    store_item(unbound ? given.at(0) : self, "", stored);
  } else if (libraries::changes_first_argument(function)) {
    store_item(given.at(0), "", given.at(1));
  } else if (site.for_effect && libraries::acts_on_arguments(name)) {
    for (const Things& changed : {self, all, held_by(all)}) mutate(changed);
  }
  mutate(given.outputs(name, !self.empty()));
  for (const auto& [keyword, values] : given.named)
    if (libraries::allows_overwriting(function, keyword)) mutate(all);
  mutate(generators_among(joined(self, all)));
  if (const auto owner = libraries::shared_stream(name))
    use_stream(library(*owner), function, *site.node);
  if (name == "numpy.seterr") {
    const Place settings{library("numpy"), "<errors>"};
    write(settings.first, settings.second);
    if (site.node->kind != Kind::call ||
        std::any_of(site.node->children.begin() + 1, site.node->children.end(), may_ask_to_raise))
      error_settings_ = settings;
  }
}

/// Earlier draws matter only if the stream is seeded, and is not seeded afresh by the entry itself.
void EffectAnalysis::use_stream(Thing* library, const std::string& function, const Node& site) {
  const Place stream{library, "<stream>"};
  const bool is_entry = now_ == &roots_.front().effects;
  const auto is_this_call = [&](const Node& statement) {
    return statement.kind == Kind::expression && &statement[0] == &site;
  };
  if (function == "seed" && is_entry && entered_.size() == 1 && scope_->kind == Sort::frame &&
      !now_->writes.contains(stream) &&
      std::ranges::any_of((*scope_->node)[1].children, is_this_call))
    seeded_by_entry_.insert(library);
  if (function == "seed" || function == "set_state" || function == "setstate")
    changed_ |= seeded_.insert(library).second;
  if (seeded_.contains(library) && !(is_entry && seeded_by_entry_.contains(library)))
    now_->reads.insert(stream);
  write(stream.first, stream.second);
}

/// Calls the functions that a library is given, on anything else that it is given.
Things EffectAnalysis::call_back(const std::string& function, const Arguments& given,
                                 const Things& operands, const Node& site) {
  Things code = libraries::calls_arguments(function) ? given.all() : Things();
  if (const auto key = given.named.find("key"); key != given.named.end())
    code.insert(key->second.begin(), key->second.end());
  std::erase_if(code, [](const Thing* value) {
    return !is_code(value) && value->kind != Sort::part && value->kind != Sort::library &&
           value->name != "functools.partial";
  });
  Things passed = operands;
  std::erase_if(passed, [&](Thing* value) { return code.contains(value); });
  return call(code, {.loose = passed}, {&site});
}

/// The new object that a library's function returns. `contents` are its arguments' items.
Thing* EffectAnalysis::library_result(const std::string& name, const Things& operands,
                                      Things contents, const Node& site) {
  const std::string function = libraries::last_name(name);
  if (libraries::returns_iterator(name) || libraries::returns_container(function)) {
    // The items may be the parts of pairs, or tuples of the arguments' items.
    contents.merge(held_by(contents));
    contents.insert(allocate(Sort::container, site, contents, "row"));
    return allocate(libraries::returns_iterator(name) ? Sort::iterator : Sort::container, site,
                    contents);
  }
  if (libraries::keeps_arguments(function)) {
    Thing* wrapper = allocate(Sort::opaque, site, {}, name);
    flow(operands, wrapper, "<arguments>");
    return wrapper;
  }
  if (libraries::makes_generator(name)) return allocate(Sort::opaque, site, {}, generator_name);
  if (name.starts_with("numpy.")) return allocate(Sort::array, site, {});
  // It is known by its library alone, so that a chain of calls makes no new names.
  Thing* made = allocate(Sort::opaque, site, function == "deepcopy" ? Things() : held_by(operands),
                         libraries::first_name(name));
  if (function == "copy" || function == "replace")
    for (Thing* original : operands)
      for (const auto& [field, values] : original->fields) flow(values, made, field);
  return made;
}

/// `self` is empty unless it is a method.
Things EffectAnalysis::call_library(const std::string& name, const Things& self,
                                    const Arguments& given, const Site& site) {
  const Node& node = *site.node;
  if (const std::optional<Things> found = self.empty() ? reflect(name, given, node) : std::nullopt)
    return *found;
  library_writes(name, self, given, site);

  const std::string function = libraries::last_name(name);
  const Things operands = joined(self, given.all());
  Things contents = items(operands);
  Things results = call_back(function, given, joined(operands, contents), node);
  results.merge(given.outputs(name, !self.empty()));
  for (const auto& [keyword, values] : given.named)
    if (function == "dict") contents.insert(values.begin(), values.end());
  Thing* made = library_result(name, operands, joined(contents, results), node);
  if (libraries::returns_view(name) || given.named.contains("copy")) results.merge(contents);
  if (libraries::returns_second_argument(function)) results.merge(given.at(1));
  if (libraries::makes_generator(name)) results.merge(generators_among(operands));
  results.insert(made);
  return results;
}

}  // namespace triode::python

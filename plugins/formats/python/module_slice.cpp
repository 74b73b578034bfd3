#include "module_slice.hpp"

#include <algorithm>
#include <span>

namespace triode::python {
namespace {

/// Methods and functions that may return their argument's memory.
const NameSet viewing{"asarray",     "ascontiguousarray",
                      "atleast_1d",  "atleast_2d",
                      "diagonal",    "enumerate",
                      "expand_dims", "flip",
                      "fliplr",      "flipud",
                      "get",         "items",
                      "moveaxis",    "ravel",
                      "reshape",     "reversed",
                      "split",       "squeeze",
                      "swapaxes",    "transpose",
                      "values",      "view",
                      "zip"};

/// Those that change their object or first argument, even when their result is used.
const NameSet mutating{"at", "pop", "setdefault", "shuffle"};

/// Those that are called for an effect on something other than their arguments.
const NameSet reporting{"assert_allclose", "plt", "print", "save", "savetxt", "savez"};

bool meets(const NameSet& a, const NameSet& b) {
  return std::ranges::any_of(a, [&](const std::string& name) { return b.contains(name); });
}

const Node& root_of(const Node& target) {
  return target.kind == Kind::subscript || target.kind == Kind::attribute ? root_of(target[0])
                                                                          : target;
}

std::span<const Node> arguments_of(const Node& call) { return std::span(call.children).subspan(1); }

bool is_definition(const Node& node) {
  return node.kind == Kind::function || node.kind == Kind::class_ || node.kind == Kind::lambda;
}

bool is_main_guard(const Node& statement) {
  return statement.kind == Kind::if_ && read_names(statement[0]).contains("__name__");
}

}  // namespace

ModuleSlice::ModuleSlice(const Node& module, const std::string& name, std::string entry)
    : entry_(std::move(entry)), needed_{name} {
  for (const Node& statement : module.children) {
    if (statement.kind == Kind::function) functions_[statement.text] = &statement;
    if (statement.kind == Kind::import || statement.kind == Kind::import_from)
      imported_.merge(bound_names(statement));
  }
  for (const Node& statement : module.children)
    if (!is_main_guard(statement)) find_aliases(statement);
  for (const Node& statement : module.children) changes_[&statement] = find_changes(statement);
  for (std::size_t size = -1; size != chosen_.size();) {
    size = chosen_.size();
    for (const Node& statement : module.children) consider(statement);
  }
}

/// The variables of which a value may be a part, a view or a holder.
NameSet ModuleSlice::sources(const Node& value) const {
  if (value.kind == Kind::name) return {value.text};
  if (value.kind == Kind::subscript) return sources(value[0]);
  if (value.kind == Kind::attribute)
    return value.text == "shape" || value.text == "size" || value.text == "dtype"
               ? NameSet{}
               : sources(value[0]);
  const bool fresh = value.kind == Kind::binary || value.kind == Kind::unary ||
                     value.kind == Kind::compare ||
                     (value.kind == Kind::call && !viewing.contains(value[0].text) &&
                      (!functions_.contains(value[0].text) || value[0].text == entry_));
  NameSet names;
  if (!fresh)
    for (const Node& child : value.children) names.merge(sources(child));
  return names;
}

void ModuleSlice::find_aliases(const Node& node) {
  if (is_definition(node)) return;
  for (const Node& child : node.children) find_aliases(child);
  if (node.kind != Kind::assign && node.kind != Kind::annotated && node.kind != Kind::for_) return;
  const bool loop = node.kind == Kind::for_;
  NameSet group = sources(loop ? node[1] : node.children.back());
  const std::size_t targets = node.kind == Kind::assign ? node.size() - 1 : 1;
  if (group.empty() && targets == 1) return;
  for (std::size_t k = 0; k < targets; ++k) group.merge(sources(node[k]));
  std::erase_if(group, [&](auto& n) { return imported_.contains(n) || functions_.contains(n); });
  for (const std::string& name : NameSet(group)) group.merge(NameSet(aliases_[name]));
  for (const std::string& name : group) aliases_[name] = group;
}

bool ModuleSlice::runs_entry(const Node& function) const {
  return function.text == entry_ || read_names(function).contains(entry_);
}

void ModuleSlice::call_mutations(const Node& call, bool for_effect, NameSet& names,
                                 Visited& visited) const {
  const std::string& owner = root_of(call[0]).text;
  bool writes = (for_effect || mutating.contains(call[0].text)) &&
                !reporting.contains(call[0].text) && !reporting.contains(owner);
  if (const auto own = functions_.find(owner); own != functions_.end()) {
    const Node& function = *own->second;
    if (runs_entry(function) || !visited.insert(&function).second) return;
    NameSet inner;
    mutations(function[1], inner, visited);
    visited.erase(&function);
    // Any of its variables may be another name for an argument.
    writes = !inner.empty();
    const NameSet locals = local_names(function);
    std::erase_if(inner, [&](auto& name) { return locals.contains(name); });
    if (holds(function[1], Kind::global)) inner.merge(bound_names(function[1]));
    names.merge(inner);
  }
  if (writes) names.merge(sources(call[0]));
  for (const Node& argument : arguments_of(call))
    if (writes || (argument.kind == Kind::keyword && argument.text == "out"))
      names.merge(sources(argument));
}

void ModuleSlice::mutations(const Node& node, NameSet& names, Visited& visited) const {
  if (is_definition(node)) return;
  const bool update = node.kind == Kind::update;
  if (node.kind == Kind::assign || update) {
    for (std::size_t k = 0; k + 1 < node.size(); ++k) {
      const bool several = node[k].kind == Kind::tuple || node[k].kind == Kind::list;
      for (const Node& target : several ? std::span(node[k].children) : std::span(&node[k], 1))
        if (update || target.kind != Kind::name) names.merge(sources(root_of(target)));
    }
  }
  if (node.kind == Kind::call) call_mutations(node, false, names, visited);
  if (node.kind == Kind::expression && node[0].kind == Kind::call)
    call_mutations(node[0], true, names, visited);
  for (const Node& child : node.children) mutations(child, names, visited);
}

NameSet ModuleSlice::find_changes(const Node& statement) const {
  NameSet written;
  Visited visited;
  mutations(statement, written, visited);
  NameSet names = bound_names(statement);
  for (const std::string& name : written) {
    if (imported_.contains(name) || functions_.contains(name)) continue;
    names.insert(name);
    if (aliases_.contains(name)) names.merge(NameSet(aliases_.at(name)));
  }
  return names;
}

void ModuleSlice::consider(const Node& statement) {
  if (chosen_.contains(&statement) || is_main_guard(statement)) return;
  const bool star = statement.kind == Kind::import_from && statement[0].text == "*";
  // A statement that reads a variable must run before a later one changes it.
  const auto overtaken = [&](const Node* later) {
    return later > &statement && statement.kind == Kind::assign &&
           meets(read_names(statement), changes(*later));
  };
  if (!star && !meets(changes(statement), needed_) && std::ranges::none_of(chosen_, overtaken))
    return;
  chosen_.insert(&statement);
  needed_.merge(read_names(statement));
  if (statement.kind != Kind::function) return;
  needed_.merge(read_names(statement[2]));
  for (const Node& parameter : statement[0].children) needed_.merge(read_names(parameter[0]));
}

}  // namespace triode::python

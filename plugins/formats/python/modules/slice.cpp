#include "slice.hpp"

#include <span>

#include "modules.hpp"

namespace triode::python {
namespace {

bool has_separate_fields(const Thing* thing) {
  return thing->kind == Thing::Kind::module || thing->kind == Thing::Kind::class_ ||
         thing->kind == Thing::Kind::library;
}

bool is_everything(const Node& index) {
  if (index.kind == Kind::tuple) return std::ranges::all_of(index.children, is_everything);
  return index.kind == Kind::ellipsis ||
         (index.kind == Kind::slice && !index[0] && !index[1] && !index[2]);
}

/// The name in `W[:] = ...`, `W.fill(...)` or `f(..., out=W)`, if the statement is one of those.
const Node* overwritten_by(const Node& statement) {
  if (statement.kind == Kind::assign && statement[0].kind == Kind::subscript)
    return is_everything(statement[0][1]) ? &statement[0][0] : nullptr;
  if (statement.kind != Kind::expression || statement[0].kind != Kind::call) return nullptr;
  const Node& call = statement[0];
  if (call[0].kind == Kind::attribute && call[0].text == "fill") return &call[0][0];
  const auto keyword = [&](const char* name) {
    return std::ranges::find_if(call.children, [&](const Node& argument) {
      return argument.kind == Kind::keyword && argument.text == name;
    });
  };
  const auto end = call.children.end();
  return keyword("out") != end && keyword("where") == end ? &(*keyword("out"))[0] : nullptr;
}

std::size_t mentions(const Node& node, const std::string& name) {
  std::size_t count = node.kind == Kind::name && node.text == name ? 1 : 0;
  for (const Node& child : node.children) count += mentions(child, name);
  return count;
}

/// The global arrays that the entry overwrites before it or anything else can read them. What the
/// script's own runs have left in such a work space does not matter.
std::set<Place> work_spaces(Thing* module, const std::string& entry) {
  const std::vector<Node>& statements = module->node->children;
  const auto defines = [&](const Node& n) { return n.kind == Kind::function && n.text == entry; };
  if (std::ranges::count_if(statements, defines) != 1) return {};
  const Node& function = *std::ranges::find_if(statements, defines);
  NameSet seen;
  for (const Node& other : statements)
    if (&other != &function && other.kind != Kind::expression && other.kind != Kind::for_)
      seen.merge(read_names(other));
  std::set<Place> found;
  for (const Node& statement : function[1].children) {
    const Node* name = overwritten_by(statement);
    if (name && name->kind == Kind::name && !seen.contains(name->text) &&
        mentions(statement, name->text) == 1)
      found.emplace(module, name->text);
    seen.merge(read_names(statement));
  }
  return found;
}

}  // namespace

bool is_star_import(const Node& statement) {
  return statement.kind == Kind::import_from && statement[0].text == "*";
}

Slice::Slice(EffectAnalysis::Finder finder, const std::vector<Variable>& roots)
    : analysis_(std::move(finder)) {
  std::vector<const Effects*> uses;
  uses.reserve(roots.size());
  for (const auto& [module, name] : roots) uses.push_back(&analysis_.add_root(*module, name));
  analysis_.solve();

  need_reads(*uses.front(),
             work_spaces(analysis_.find(*roots.front().first), roots.front().second));
  for (const Effects* use : std::span(uses).subspan(1)) need_reads(*use);
  if (analysis_.error_settings()) need(*analysis_.error_settings());
  for (std::size_t size = -1; size != chosen_.size() + places_.size();) {
    size = chosen_.size() + places_.size();
    for (Thing* module : analysis_.modules()) {
      for (const Node& statement : module->node->children) {
        const Effects& effects = analysis_.of(statement);
        for (const auto& [copy, original] : effects.copies)
          if (places_.contains(copy)) need(original);
        if (contains(statement) || !matters(statement, module)) continue;
        chosen_.insert(&statement);
        need_reads(effects);
      }
    }
  }
}

void Slice::need(const Place& place) {
  const auto& [holder, name] = place;
  // What the others hold is reached from some variable.
  if (!has_separate_fields(holder)) return;
  places_.insert(place);
  for (const auto& [field, values] : holder->fields) {
    if (name != field && name != any_field && field != any_field) continue;
    for (Thing* value : values) add_reachable(value, things_);
  }
}

/// Of the shallow ones, only the binding is needed, and not the contents.
void Slice::need_reads(const Effects& effects, const std::set<Place>& shallow) {
  for (const Place& place : effects.reads)
    shallow.contains(place) ? void(places_.insert(place)) : need(place);
}

bool Slice::is_needed(const Place& place) const {
  const auto& [holder, name] = place;
  if (!has_separate_fields(holder)) return things_.contains(holder);
  if (name != any_field) return places_.contains(place) || places_.contains({holder, any_field});
  const auto first = places_.lower_bound({holder, ""});
  return first != places_.end() && first->first == holder;
}

bool Slice::matters(const Node& statement, Thing* module) const {
  const Effects& effects = analysis_.of(statement);
  const auto needed = [&](const Place& place) { return is_needed(place); };
  const auto has_work = [&](const Thing* imported) {
    return std::ranges::any_of(imported->node->children,
                               [&](const Node& n) { return contains(n); });
  };
  return std::ranges::any_of(effects.binds, needed) ||
         std::ranges::any_of(effects.writes, needed) ||
         std::ranges::any_of(effects.imports, has_work) ||
         (is_star_import(statement) && is_needed({module, any_field}));
}

bool Slice::covers(const Module& module, const std::string& name) const {
  Thing* known = analysis_.find(module);
  if (known == nullptr) return false;
  return is_needed({known, name}) ||
         (is_needed({known, any_field}) && !known->fields.contains(name));
}

void Slice::add_writes(const Node& statement, std::set<Place>& writes, Things& imported) const {
  const Effects& effects = analysis_.of(statement);
  writes.insert(effects.binds.begin(), effects.binds.end());
  writes.insert(effects.writes.begin(), effects.writes.end());
  for (Thing* module : effects.imports) {
    if (module->module->running || !imported.insert(module).second) continue;
    for (const Node& inner : module->node->children) add_writes(inner, writes, imported);
  }
}

Slice::Changes Slice::changes(const Node& statement) const {
  std::set<Place> writes;
  Things imported;
  add_writes(statement, writes, imported);
  Changes found;
  Things changed;
  for (const Place& place : writes) {
    const auto& [holder, name] = place;
    if (!is_needed(place)) continue;
    if (holder->kind == Thing::Kind::library) found.library = true;
    if (holder->kind != Thing::Kind::module) changed.insert(holder);
    if (holder->kind == Thing::Kind::module) found.rebound.emplace(holder->module, name);
  }
  if (changed.empty()) return found;
  for (Thing* module : analysis_.modules()) {
    for (const auto& [name, values] : module->fields) {
      if (!is_needed({module, name})) continue;
      Things held;
      for (Thing* value : values) add_reachable(value, held);
      if (std::ranges::any_of(changed, [&](Thing* thing) { return held.contains(thing); }))
        found.holders.emplace(module->module, name);
    }
  }
  return found;
}

}  // namespace triode::python

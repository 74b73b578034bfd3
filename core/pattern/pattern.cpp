#include <triode/pattern/pattern.hpp>

#include <triode/analysis/dataflow.hpp>

namespace triode {
namespace {

bool is_only(const std::vector<Region>& regions, const PatternGraph::Node& node) {
  std::size_t count = 0;
  for (const Region& region : regions) {
    count += region.ops().size();
    if (!region.empty() && !node.accepts(region.ops().front())) return false;
  }
  return count == 1;
}

std::vector<Cursor> candidates(const PatternGraph::Node& node, const Cursor& other) {
  std::vector<Cursor> found;
  switch (node.relation) {
    case PatternGraph::Relation::only:
      if (const auto regions = other->regions(); is_only(regions, node)) found = other.children();
      break;
    case PatternGraph::Relation::first:
    case PatternGraph::Relation::last:
      if (const std::optional<Cursor> first = other.first_child()) {
        const auto end = static_cast<int>(first->region().ops().size());
        found = {first->sibling(node.relation == PatternGraph::Relation::last ? end - 1 : 0)};
      }
      break;
    case PatternGraph::Relation::parent:
      if (other.parent()) found = {*other.parent()};
      break;
    case PatternGraph::Relation::adjacent:
      if (other.position() + 1 < std::ssize(other.region().ops()))
        found = {other.sibling(other.position() + 1)};
      break;
    case PatternGraph::Relation::child: found = other.children(); break;
    case PatternGraph::Relation::fed:
      for (const int position : consumers(other.region(), other.position()))
        found.push_back(other.sibling(position));
      break;
    case PatternGraph::Relation::feeds:
      for (int k = 0; k < other.position(); ++k)
        if (std::ranges::count(consumers(other.region(), k), other.position()) > 0)
          found.push_back(other.sibling(k));
      break;
    case PatternGraph::Relation::next:
      for (int k = other.position() + 1; found.empty() && k < std::ssize(other.region().ops()); ++k)
        if (node.accepts(*other.sibling(k))) found.push_back(other.sibling(k));
      break;
  }
  return found;
}

void extend(const PatternGraph& pattern, Site& partial, std::vector<Site>& complete) {
  if (partial.size() == pattern.nodes.size()) {
    complete.push_back(partial);
    return;
  }
  const PatternGraph::Node& node = pattern.nodes[partial.size()];
  for (const Cursor& candidate : candidates(node, partial[node.other])) {
    const auto same = [&](const Cursor& bound) { return &*bound == &*candidate; };
    if (!node.accepts(*candidate) || std::ranges::any_of(partial, same)) continue;
    partial.push_back(candidate);
    extend(pattern, partial, complete);
    partial.pop_back();
  }
}

}  // namespace

void walk(const std::vector<Cursor>& cursors, const std::function<void(const Cursor&)>& visit) {
  for (const Cursor& cursor : cursors) {
    visit(cursor);
    walk(cursor.children(), visit);
  }
}

std::vector<Site> PatternGraph::matches_at(const Cursor& anchor) const {
  std::vector<Site> complete;
  if (at_start && (anchor.position() > 0 || anchor.parent())) return complete;
  if (!nodes.front().accepts(*anchor)) return complete;
  Site partial{anchor};
  extend(*this, partial, complete);
  return complete;
}

std::vector<Site> PatternGraph::matches(const Program& program) const {
  std::vector<Site> all;
  walk(Cursor::roots(program), [&](const Cursor& anchor) {
    for (Site& site : matches_at(anchor)) all.push_back(std::move(site));
  });
  return all;
}

Verdict PatternGraph::why_unbound(const Site& site) const {
  for (const ContainerNode& node : containers)
    if (Verdict found = node.check(site); found.refused()) return found;
  return legal;
}

Verdict PatternGraph::check_shape(const Site& site) const {
  for (std::size_t k = 0; k < nodes.size(); ++k)
    for (const Requirement& requirement : nodes[k].requirements)
      if (Verdict met = requirement(site[k]); met.refused()) return met;
  return legal;
}

}  // namespace triode

#include "digraph.hpp"

#include <algorithm>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/dominator_tree.hpp>
#include <boost/graph/reverse_graph.hpp>

namespace triode::sdfg {

Digraph::Digraph(const Json& region)
    : out_(field(region, "nodes").size()), in_(out_.size()), graph_(out_.size()) {
  if (out_.empty()) return;
  std::vector<int> entries(out_.size());
  for (const Json& edge : field(region, "edges")) {
    out_.at(id_in(field(edge, "src"))).push_back(static_cast<int>(targets_.size()));
    ++entries.at(targets_.emplace_back(id_in(field(edge, "dst"))));
    add_edge(id_in(field(edge, "src")), targets_.back(), graph_);
  }
  const int named =
      id_in(field(region, region.contains("start_block") ? "start_block" : "start_state"));
  const auto source = std::ranges::find(entries, 0);
  const bool is_clear =
      std::ranges::count(entries, 0) == 1 || (named < 0 && source != entries.end());
  number_from(is_clear ? static_cast<int>(source - entries.begin()) : std::max(named, 0));
  for (const int node : order_)
    for (const int edge : out_[node]) in_[target(edge)].push_back(node);
  find_dominators();
}

/// In reverse postorder.
void Digraph::number_from(int start) {
  position_.assign(out_.size(), -1);
  position_.at(start) = 0;
  std::vector<boost::default_color_type> colours(out_.size());
  boost::depth_first_visit(
      graph_, start,
      boost::make_dfs_visitor(boost::write_property(
          boost::identity_property_map(), std::back_inserter(order_), boost::on_finish_vertex())),
      colours.data());
  std::ranges::reverse(order_);
  for (int k = 0; k < std::ssize(order_); ++k) position_[order_[k]] = k;
}

/// Boost's algorithm takes every predecessor to be reachable.
void Digraph::find_dominators() {
  for (std::size_t node = 0; node < out_.size(); ++node)
    if (position_[node] < 0) clear_out_edges(node, graph_);
  std::vector<std::size_t> found(out_.size(), Graph::null_vertex());
  boost::lengauer_tarjan_dominator_tree(
      graph_, start(),
      boost::make_iterator_property_map(found.begin(), get(boost::vertex_index, graph_)));
  dominator_.assign(found.begin(), found.end());
  dominator_[start()] = start();
}

bool Digraph::dominates(int a, int b) const {
  while (position_[b] > position_[a]) b = dominator_[b];
  return a == b;
}

bool Digraph::is_reducible() const {
  return std::ranges::all_of(order_, [&](int node) {
    return std::ranges::all_of(in_[node], [&](int from) {
      return position_[from] < position_[node] || dominates(node, from);
    });
  });
}

bool Digraph::is_header(int node) const {
  return std::ranges::any_of(in_[node],
                             [&](int from) { return position_[from] >= position_[node]; });
}

bool Digraph::is_merge(int node) const {
  return std::ranges::count_if(in_[node],
                               [&](int from) { return position_[from] < position_[node]; }) > 1;
}

std::vector<int> Digraph::children(int node) const {
  std::vector<int> found = order_;
  std::erase_if(found, [&](int other) { return other == node || dominator_[other] != node; });
  return found;
}

std::vector<int> Digraph::merges_under(int node) const {
  std::vector<int> found = children(node);
  std::erase_if(found, [&](int child) { return !is_merge(child); });
  return found;
}

std::vector<bool> Digraph::loop_of(int header) const {
  // A search backwards from the ends of the back edges, which the header stops.
  std::vector<boost::default_color_type> colours(out_.size(), boost::white_color);
  colours[header] = boost::black_color;
  for (const int from : in_[header])
    if (position_[from] >= position_[header] && colours[from] == boost::white_color)
      boost::depth_first_visit(boost::make_reverse_graph(graph_), from,
                               boost::default_dfs_visitor(), colours.data());
  std::vector<bool> inside;
  for (const boost::default_color_type colour : colours)
    inside.push_back(colour != boost::white_color);
  return inside;
}

}  // namespace triode::sdfg

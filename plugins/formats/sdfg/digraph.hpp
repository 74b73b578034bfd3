// The shape of a graph of control-flow blocks: its order, its dominators and its loops.

#pragma once

#include <boost/graph/adjacency_list.hpp>
#include <vector>

#include "json.hpp"

namespace triode::sdfg {

class Digraph {
 public:
  explicit Digraph(const Json& region);

  int start() const { return order_.front(); }
  /// The blocks that can be reached, each before those that it leads forwards to.
  const std::vector<int>& order() const { return order_; }
  const std::vector<int>& edges_from(int node) const { return out_[node]; }
  int target(int edge) const { return targets_[edge]; }

  bool dominates(int a, int b) const;
  /// Whether every cycle is entered through one block.
  bool is_reducible() const;
  bool is_header(int node) const;
  /// Whether several forward edges lead to it.
  bool is_merge(int node) const;
  /// Those that it dominates immediately, in order.
  std::vector<int> children(int node) const;
  std::vector<int> merges_under(int node) const;
  /// For each block, whether it lies in the loop.
  std::vector<bool> loop_of(int header) const;

 private:
  using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS>;

  void number_from(int start);
  void find_dominators();

  std::vector<int> targets_;
  std::vector<std::vector<int>> out_;
  /// The sources of the edges, where those can be reached.
  std::vector<std::vector<int>> in_;
  /// Without the edges that cannot be reached.
  Graph graph_;
  std::vector<int> order_;
  std::vector<int> position_;
  std::vector<int> dominator_;
};

}  // namespace triode::sdfg

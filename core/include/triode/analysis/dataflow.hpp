// The dataflow graph of a region, derived from what its operations read and write.
//
// There is a node for each operation, and an access node for each version of a container or
// symbol. Flow edges run from a writer through an access node to its readers. Anti and output
// edges join operations directly. Edges go by name and are not refined by subsets or aliases:
// they find candidates and draw pictures, and dependence.hpp decides what is legal.

#pragma once

#include <memory>
#include <vector>

#include <triode/ir/program.hpp>

namespace triode {

class Dataflow {
 public:
  enum class EdgeKind : std::uint8_t { flow, anti, output };

  struct Edge {
    int from;
    int to;
    EdgeKind kind;
  };

  explicit Dataflow(const Region& region);

  /// Operations come first, numbered by position, then access nodes.
  int node_count() const;
  /// What an access node holds; null for an operation.
  const Parameter* data(int node) const;
  std::vector<Edge> edges() const;

 private:
  struct Graph;
  std::shared_ptr<const Graph> graph_;
};

/// The far ends of an operation's flow edges, in order: those that read a version which it writes.
/// It takes time for these alone, and not for the whole graph.
std::vector<int> consumers(const Region& region, int position);

}  // namespace triode

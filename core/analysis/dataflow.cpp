#include <triode/analysis/dataflow.hpp>

#include <boost/graph/adjacency_list.hpp>

namespace triode {

struct Dataflow::Graph : boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS,
                                               std::optional<Parameter>, EdgeKind> {
  using adjacency_list::adjacency_list;
};

Dataflow::Dataflow(const Region& region) {
  struct Version {
    std::size_t node;
    std::optional<std::size_t> writer;
  };
  const auto graph = std::make_shared<Graph>(region.ops().size());
  std::map<Parameter, Version> latest;

  const auto read = [&](const Parameter& data, std::size_t op) {
    if (!latest.contains(data)) latest.emplace(data, Version{add_vertex(data, *graph), {}});
    add_edge(latest.at(data).node, op, EdgeKind::flow, *graph);
  };
  const auto write = [&](const Parameter& data, std::size_t op) {
    if (const auto old = latest.find(data); old != latest.end()) {
      const auto [node, writer] = old->second;
      for (const std::size_t reader : boost::make_iterator_range(adjacent_vertices(node, *graph)))
        if (reader != op) add_edge(reader, op, EdgeKind::anti, *graph);
      if (writer) add_edge(*writer, op, EdgeKind::output, *graph);
    }
    latest.insert_or_assign(data, Version{add_vertex(data, *graph), op});
    add_edge(op, latest.at(data).node, EdgeKind::flow, *graph);
  };

  for (std::size_t position = 0; position < region.ops().size(); ++position) {
    const Op& op = region.ops()[position];
    for (const Container& container : op.effects().reads) read(container, position);
    for (const Symbol& symbol : op.effects().symbols)
      if (latest.contains(symbol)) read(symbol, position);
    for (const Container& container : op.effects().writes) write(container, position);
    if (const auto* let = op.as<Let>()) write(let->symbol, position);
  }
  graph_ = graph;
}

int Dataflow::node_count() const { return static_cast<int>(num_vertices(*graph_)); }

const Parameter* Dataflow::data(int node) const {
  const std::optional<Parameter>& held = (*graph_)[node];
  return held ? &*held : nullptr;
}

std::vector<Dataflow::Edge> Dataflow::edges() const {
  std::vector<Edge> result;
  for (int from = 0; from < node_count(); ++from)
    for (const auto& edge : boost::make_iterator_range(out_edges(from, *graph_)))
      result.push_back({from, static_cast<int>(target(edge, *graph_)), (*graph_)[edge]});
  return result;
}

std::vector<int> consumers(const Region& region, int position) {
  const std::vector<Op>& ops = region.ops();
  FlatSet<int> found;
  for (const Container& written : ops[position].effects().writes) {
    const std::span<const int> users = region.users(written);
    for (auto user = std::ranges::upper_bound(users, position); user != users.end(); ++user) {
      if (ops[*user].effects().reads.contains(written)) found.insert(*user);
      if (ops[*user].effects().writes.contains(written)) break;
    }
  }
  if (const auto* let = ops[position].as<Let>())
    for (int k = position + 1; k < std::ssize(ops); ++k)
      if (ops[k].effects().symbols.contains(let->symbol)) found.insert(k);
  return {found.begin(), found.end()};
}

}  // namespace triode

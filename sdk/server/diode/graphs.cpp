#include <triode/plugin/scalar_function.hpp>

#include "graphs.hpp"

#include "recent.hpp"

namespace triode::server {
namespace {

constexpr auto own_key = "_meta_triode";

/// A client's JSON library may order keys and write numbers in its own way, so this goes by values.
void digest(const Json& part, std::string& text) {
  if (part.is_string()) text += part.get_ref<const std::string&>();
  if (part.is_primitive() && !part.is_string()) text += dump(part);
  if (part.is_structured())
    for (auto item = part.begin(); item != part.end(); ++item) {
      if (part.is_object() && item.key() == own_key) continue;
      if (part.is_object()) text += item.key();
      digest(*item, text += '\1');
    }
  text += '\0';
}

std::string digest(const Json& graph) {
  std::string text;
  digest(graph, text);
  return Digest().add(text).hex();
}

/// Visits the graph itself, and each loop, arm and nested graph in it.
template <class Part, class Visit>
void each_region(Part& part, const Visit& visit) {
  if (!part.is_object()) return;
  if (part.contains("cfg_list_id") || part.contains("sdfg_list_id") ||
      member(part, "type") == "SDFG")
    visit(part.value("cfg_list_id", part.value("sdfg_list_id", 0)), part);
  if (member(part, "attributes").contains("sdfg")) each_region(part["attributes"]["sdfg"], visit);
  if (part.contains("nodes"))
    for (Part& node : part["nodes"]) each_region(node, visit);
  if (part.contains("branches"))
    for (Part& branch : part["branches"]) each_region(branch.at(1), visit);
}

}  // namespace

Json to_sdfg(const Compiler& compiler, const Program& program) {
  const Registry& registry = compiler.registry();
  Json graph = Json::parse(registry.get<Format>("sdfg").write(program, registry));
  graph[own_key] = {{"text", print(program)}, {"digest", digest(graph)}};
  return graph;
}

Program from_sdfg(const Task& task, const Json& graph) {
  const Json& own = member(graph, own_key);
  if (member(own, "digest") == digest(graph)) {
    const std::string text = text_at(own, "text");
    return recent<Program>(Digest().add(text),
                           [&] { return parse(text, functions_of(task.compiler.registry())); });
  }
  const std::string path = scratch("graph.sdfg");
  hand_over(path, dump(graph));
  return task.compiler.read(path, {.strict = task.is_strict()});
}

Json& node_at(Json& graph, const Json& triple) {
  if (!triple.is_array() || triple.size() != 3) fail("a node is named by [sdfg, state, node]");
  Json* found = nullptr;
  each_region(graph, [&](int number, Json& region) {
    if (number == integer_in(triple[0], "sdfg") && found == nullptr) found = &region;
  });
  for (const int level : {1, 2}) {
    const std::size_t index = integer_in(triple[level], level == 1 ? "state" : "node");
    if (found == nullptr || index >= member(*found, "nodes").size())
      fail("the graph has no node {}", dump(triple));
    found = &(*found)["nodes"][index];
  }
  return *found;
}

std::multimap<std::string, Json> nodes_by_place(const Json& graph) {
  std::multimap<std::string, Json> found;
  each_region(graph, [&](int number, const Json& region) {
    const Json& states = member(region, "nodes");
    for (std::size_t state = 0; state < states.size(); ++state)
      for (const Json& node : member(states[state], "nodes"))
        if (node.contains("_meta_place"))
          found.emplace(node["_meta_place"], Json::array({number, state, node["id"]}));
  });
  return found;
}

Json nodes_at(const std::multimap<std::string, Json>& nodes, const std::string& place) {
  if (const auto own = nodes.find(place); own != nodes.end()) return Json::array({own->second});
  Json found = Json::array();
  const std::string prefix = place + "/";
  for (auto node = nodes.lower_bound(prefix);
       node != nodes.end() && node->first.starts_with(prefix); ++node)
    if (node->first.find('/', prefix.size()) == std::string::npos) found.push_back(node->second);
  // A map's whole body may be one tasklet.
  const std::size_t slash = place.rfind('/');
  return found.empty() && slash != std::string::npos && nodes.contains(place.substr(0, slash))
             ? nodes_at(nodes, place.substr(0, slash))
             : found;
}

}  // namespace triode::server

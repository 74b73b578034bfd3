// States. Each has one node that computes, perhaps within maps, and the access nodes around that.

#include <triode/analysis/footprint.hpp>

#include "graph.hpp"
#include "lowering.hpp"

namespace triode::sdfg {
namespace {

Document id_or_null(int id) { return id < 0 ? Document() : Document(text_of(id)); }

/// DaCe's ranges cannot use the indices of their own map.
std::vector<std::vector<Dim>> rectangles(const std::vector<Dim>& dims) {
  std::vector<std::vector<Dim>> groups;
  for (const Dim& dim : dims) {
    const auto bounds_it = [&](const Dim& other) { return dim.range_uses(other.index); };
    if (groups.empty() || std::ranges::any_of(groups.back(), bounds_it)) groups.emplace_back();
    groups.back().push_back(dim);
  }
  return groups;
}

/// Those that the body names but does not own. Unlike its effects, this leaves out the bases of
/// views that are made outside.
FlatSet<Container> outer_containers(const Op& map) {
  FlatSet<Container> named;
  FlatSet<Container> owned;
  walk(map, [&](const Op& op) {
    for (const Expr& expr : op.expressions())
      expr.each_load([&](const Memlet& element) { named.insert(element.container); });
    if (const auto* tasklet = op.as<Tasklet>()) named.insert(tasklet->target.container);
    if (const auto* call = op.as<Call>())
      for (const auto* operands : {&call->inputs, &call->outputs})
        for (const Window& operand : *operands) named.insert(operand.memlet.container);
    if (const auto* carry = op.as<Carry>())
      for (const Carry::Move& move : carry->moves) named.insert(move.source);
    for (const Region& region : op.regions()) {
      for (const Container& local : region.locals()) {
        owned.insert(local);
        if (local.base()) named.insert(*local.base());
      }
    }
  });
  for (const Container& local : owned) named.erase(local);
  return named;
}

}  // namespace

int GraphWriter::add_node(State& state, const char* type, const std::string& label,
                          Document attributes, int scope) const {
  const int id = static_cast<int>(state.nodes.size());
  if (const Span& span = at_->span(); span && span.line > 0) {
    std::vector<std::string>& sources = writing_.sources;
    if (std::ranges::count(sources, span.file->name) == 0) sources.push_back(span.file->name);
    attributes["debuginfo"] = {
        {"type", "DebugInfo"},
        {"start_line", span.line},
        {"end_line", span.line},
        {"start_column", 0},
        {"end_column", 0},
        {"file_index", std::ranges::find(sources, span.file->name) - sources.begin()}};
  }
  state.nodes.push_back({{"type", type},
                         {"label", label},
                         {"attributes", std::move(attributes)},
                         {"id", id},
                         {"scope_entry", id_or_null(scope)},
                         {"scope_exit", nullptr}});
  return id;
}

void GraphWriter::add_edge(State& state, int from, const std::string& out, int to,
                           const std::string& in, Document data) const {
  const auto connector = [&](int node, const char* side, const std::string& name) {
    if (name.empty()) return Document();
    state.nodes[node]["attributes"][side][name] = nullptr;
    return Document(name);
  };
  if (data.is_null()) data = {{"type", "Memlet"}, {"attributes", Document::object()}};
  state.edges.push_back({{"type", "MultiConnectorEdge"},
                         {"attributes", {{"data", std::move(data)}}},
                         {"src", text_of(from)},
                         {"dst", text_of(to)},
                         {"src_connector", connector(from, "out_connectors", out)},
                         {"dst_connector", connector(to, "in_connectors", in)}});
}

int GraphWriter::access(State& state, const Container& array, bool is_output,
                        bool through_views) const {
  const int node = add_node(state, "AccessNode", names_(array), {{"data", names_(array)}});
  if (!through_views || !array.base() || given_arrays_.contains(array)) return node;
  Connection binding{"", *array.base(), is_output};
  if (flat_bases_.contains(array)) {
    binding.array = flat_bases_.at(array);
    binding.first_and_last = {{array.offset()}, {binding.array.shape()[0] - 1}};
  }
  const int base = access(state, binding.array, is_output, true);
  is_output ? add_edge(state, node, "views", base, "", memlet(binding, false))
            : add_edge(state, base, "", node, "views", memlet(binding, false));
  return node;
}

Document GraphWriter::state_block(State state) {
  Document scopes{{"-1", Document::array()}};
  for (Document& node : state.nodes) {
    const Document& scope = node["scope_entry"];
    scopes[scope.is_null() ? "-1" : scope.get<std::string>()].push_back(node["id"]);
  }
  Document result = block("SDFGState", "state");
  result["scope_dict"] = std::move(scopes);
  result["nodes"] = std::move(state.nodes);
  result["edges"] = std::move(state.edges);
  return result;
}

Document GraphWriter::computation(const char* type, Document attributes,
                                  const std::vector<Connection>& connections,
                                  const std::vector<Dim>& dims, bool sequential) {
  State state;
  const std::string name = label(at_->label().substr(0, at_->label().find('@')));
  // The entries from the outermost, and their exits, which follow them.
  std::vector<int> entries;
  for (const std::vector<Dim>& group : rectangles(dims)) {
    Document indices = Document::array();
    std::pair<Index, Index> box;
    for (const Dim& dim : group)
      indices.push_back(names_(dim.index)), box.first.push_back(dim.begin),
          box.second.push_back(dim.end - 1);
    const std::string own = label(name);
    const Document map{{"label", own},
                       {"params", indices},
                       {"range", ranges(box.first, box.second)},
                       {"schedule", sequential ? "Sequential" : "Default"}};
    const int entry = add_node(state, "MapEntry", own, map, entries.empty() ? -1 : entries.back());
    add_node(state, "MapExit", own, Document::object(), entry);
    state.nodes[entry]["scope_exit"] = state.nodes[entry + 1]["scope_exit"] = text_of(entry + 1);
    entries.push_back(entry);
  }
  attributes["label"] = name;
  const int node =
      add_node(state, type, name, std::move(attributes), entries.empty() ? -1 : entries.back());
  if (!entries.empty()) state.nodes[node]["scope_exit"] = text_of(entries.back() + 1);
  state.nodes[0]["_meta_place"] = at_.place();

  for (const bool is_output : {false, true}) {
    // From the outside inwards, whichever way the data goes.
    const auto link = [&](int outer, const std::string& outer_name, int inner,
                          const std::string& inner_name, Document data) {
      is_output ? add_edge(state, inner, inner_name, outer, outer_name, std::move(data))
                : add_edge(state, outer, outer_name, inner, inner_name, std::move(data));
    };
    const std::string outwards = is_output ? "OUT_" : "IN_";
    const std::string inwards = is_output ? "IN_" : "OUT_";
    std::map<Container, std::pair<int, std::string>> reached;
    for (const Connection& connection : connections) {
      if (connection.is_output != is_output) continue;
      const auto [found, is_new] = reached.try_emplace(connection.array);
      std::pair<int, std::string>& end = found->second;
      if (is_new)
        end = {access(state, connection.array, is_output, true), connection.sets ? "set" : ""};
      for (const int entry : is_new ? entries : std::vector<int>()) {
        const int scope = entry + (is_output ? 1 : 0);
        link(end.first, end.second, scope, outwards + names_(connection.array),
             memlet(connection, true));
        end = {scope, inwards + names_(connection.array)};
      }
      link(end.first, end.second, node, connection.connector, memlet(connection, false));
    }
    for (std::size_t k = 0; k < entries.size() && reached.empty(); ++k)
      link(entries[k] + (is_output ? 1 : 0), "",
           k + 1 < entries.size() ? entries[k + 1] + (is_output ? 1 : 0) : node, "", {});
  }
  return state_block(std::move(state));
}

Document GraphWriter::tasklet(const Region& body, const Nest* nest) {
  const bool resolves = nest != nullptr && nest->kind == Nest::Kind::reduce;
  TaskletCode made = tasklet_for(body, resolves, at_.aliases(), names_);
  Document attributes{{"code", code_block(made.code.empty() ? "pass" : made.code)}};
  if (!made.exceptions.empty()) attributes["side_effects"] = true;
  writing_.exceptions.merge(made.exceptions);
  return computation("Tasklet", std::move(attributes), made.connections,
                     nest ? nest->dims : std::vector<Dim>(),
                     resolves || (nest && !nest->schedule.empty()));
}

Document GraphWriter::nested(const Cursor& map) {
  const Nest& nest = map.get<Nest>();
  const Effects& effects = nest.body.effects();
  GraphWriter inner(writing_, map);
  FlatSet<Symbol> symbols = effects.symbols;
  std::vector<Connection> connections;
  const FlatSet<Container> arrays = outer_containers(*map);
  for (const Container& array : arrays) {
    const auto shares = [&](const Container& other) {
      return other != array && map.aliases().may_share(array, other);
    };
    inner.add_argument(array, std::ranges::any_of(arrays, shares),
                       arrays_.at(names_(array)).at("type") == "Scalar");
    symbols.merge(array.symbols());
    const bool is_written = effects.writes.contains(array) || effects.exposed.contains(array);
    if (effects.reads.contains(array) || !is_written)
      connections.push_back({names_(array), array, false});
    if (is_written) connections.push_back({names_(array), array, true});
  }
  Document mapping = Document::object();
  for (const Symbol& symbol : symbols)
    inner.add_symbol(symbol), mapping[names_(symbol)] = size(symbol);
  Document graph = inner.write(label("body"), nest.body, map.first_child());
  return computation("NestedSDFG", {{"sdfg", std::move(graph)}, {"symbol_mapping", mapping}},
                     connections, nest.dims, !nest.schedule.empty());
}

Document GraphWriter::call(const Call& call) {
  const auto box = [](const std::string& connector, const Window& window, bool is_output) {
    Index last = window.shape();
    for (Sym& extent : last) extent = extent - 1;
    return Connection{connector,
                      window.memlet.container,
                      is_output,
                      {{window.at(Index(last.size())).index, window.at(last).index}}};
  };
  if (call.attributes.contains(gemm_mark)) {
    const Document attributes{{"name", "gemm"},
                              {"transA", is_transposed(call.inputs[0])},
                              {"transB", is_transposed(call.inputs[1])},
                              {"cin", false}};
    Document state =
        computation("LibraryNode", attributes,
                    {box("_a", call.inputs[0], false), box("_b", call.inputs[1], false),
                     box("_c", call.outputs[0], true)});
    state["nodes"][0]["classpath"] = "dace.libraries.blas.nodes.gemm.Gemm";
    return state;
  }
  std::vector<Connection> connections;
  // A connector may not have the name of an array or a symbol, so the code's names are aliases.
  std::string code;
  std::set<std::string> outputs;
  for (const Window& output : call.outputs) {
    const std::string own = format("out{}", connections.size());
    code += format("auto&& {} = _{};\n", *outputs.insert(call.attributes.at(own)).first, own);
    connections.push_back(box("_" + own, output, true));
  }
  for (std::size_t k = 0; k < call.inputs.size(); ++k) {
    const Window& input = call.inputs[k];
    const std::string name = call.attributes.at(format("in{}", k));
    const std::string own = format("_in{}", k);
    const std::string count =
        print_integer(product(input.shape()),
                      {.name = [&](const Symbol& symbol) { return names_(symbol); }, .cpp = true});
    if (!outputs.contains(name)) {
      code += format("auto {} = {};\n", name, own);
    } else {
      code += input.dims.empty()
                  ? format("{} = {};\n", name, own)
                  : format("for (long long k = 0; k < {}; ++k) {}[k] = {}[k];\n", count, name, own);
    }
    connections.push_back(box(own, input, false));
  }
  return computation(
      "Tasklet",
      {{"code", code_block(format("{\n{}{\n{}\n}\n}", code, call.attributes.at("source")), "CPP")}},
      connections);
}

}  // namespace triode::sdfg

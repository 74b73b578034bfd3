// Draws a program's dataflow graph for Graphviz. Boxes are operations and ellipses are versions of
// data; anti and output edges are dashed. Each region is a frame, tied to its operation.

#include <triode/analysis/dataflow.hpp>
#include <triode/plugin/format.hpp>
#include <triode/support/files.hpp>
#include <triode/support/process.hpp>

namespace {
using namespace triode;

std::string caption(const Op& op) {
  std::string text = op.label();
  if (const auto* nest = op.as<Nest>())
    text += format("\n{} ({})", nest->kind, join(nest->dims, ", ", [](const Dim& dim) {
                     return format("{} in {}:{}", dim.index, dim.begin, dim.end);
                   }));
  if (const auto* tasklet = op.as<Tasklet>()) text = to_string(tasklet->target) + " = ...";
  return op.span() ? format("{}\nline {}", text, op.span().line) : text;
}

void draw(const Region& region, const std::string& id, std::string& out) {
  const Dataflow graph(region);
  for (int node = 0; node < graph.node_count(); ++node) {
    if (const Parameter* data = graph.data(node)) {
      out += format("{}_{} [label={}];\n", id, node, quote(name_of(*data)));
      continue;
    }
    const Op& op = region.ops()[node];
    out += format("{}_{} [shape=box, label={}];\n", id, node, quote(caption(op)));
    int arm = 0;
    for (const Region& body : op.regions()) {
      const std::string inner = format("{}_{}_{}", id, node, arm++);
      if (body.empty()) continue;
      out += format("subgraph cluster_{} {\n", inner);
      draw(body, inner, out);
      out += format("}\n{}_{} -> {}_0 [style=dotted, arrowhead=none, lhead=cluster_{}];\n", id,
                    node, inner, inner);
    }
  }
  for (const auto& [from, to, kind] : graph.edges())
    out += format("{}_{} -> {}_{}{};\n", id, from, id, to,
                  kind == Dataflow::EdgeKind::flow ? "" : " [style=dashed]");
}

struct Dot : Format {
  static constexpr auto name = "dot";
  static constexpr auto help = "The dataflow graph, written for Graphviz";

  std::string write(const Program& program, const Registry&) const override {
    std::string out =
        format("digraph {} {\ncompound=true;\nnode [fontname=\"sans-serif\", fontsize=11];\n",
               quote(program.name));
    draw(program.body, "n", out);
    for (const Program& function : program.functions) {
      const std::string id = format("f{}", &function - program.functions.data());
      out += format("subgraph cluster_{} {\nlabel={};\n", id, quote(function.name + "()"));
      draw(function.body, id, out);
      out += "}\n";
    }
    return out + "}\n";
  }
};

struct Svg final : Dot {
  static constexpr auto name = "svg";
  static constexpr auto help = "The same, drawn by Graphviz";

  std::string write(const Program& program, const Registry& registry) const override {
    if (!find_program("dot")) fail("drawing a graph needs Graphviz, and its 'dot' is not on PATH");
    const TemporaryFolder folder;
    const std::string path = folder.path() + "/graph";
    write_file(path, Dot::write(program, registry));
    const ProcessResult result = run_process({"dot", "-Tsvg", "-O", path});
    if (result.status != 0) fail("Graphviz failed: {}", result.output);
    return read_file(path + ".svg");
  }
};

TRIODE_PLUGIN(Dot)
TRIODE_PLUGIN(Svg)

}  // namespace

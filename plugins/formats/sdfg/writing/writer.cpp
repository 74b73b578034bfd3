#include "writer.hpp"

#include "../support_code.hpp"
#include "graph.hpp"
#include "lowering.hpp"

namespace triode::sdfg {
namespace {

/// It tells DaCe how to parse the symbolic strings.
constexpr auto dace_version = "2.0.0a6";

/// Graphs and regions are numbered in preorder.
void number_regions(Document& part, int& count) {
  if (part.contains("cfg_list_id") || part.contains("branches")) part["cfg_list_id"] = count++;
  if (part["type"] == "NestedSDFG") number_regions(part["attributes"]["sdfg"], count);
  if (part.contains("nodes"))
    for (Document& node : part["nodes"]) number_regions(node, count);
  if (part.contains("branches"))
    for (Document& branch : part["branches"]) number_regions(branch[1], count);
}

}  // namespace

std::string write(const Program& given, const Registry& registry) {
  walk(given.body, [](const Op& op) {
    if (op.as<Invoke>())
      fail(op.span(), "a .sdfg cannot call the function '{}'", op.as<Invoke>()->function);
    for (const Expr& value : op.expressions())
      if (value.holds([](const Expr& part) { return part.dtype() == DType::f16; }))
        fail(op.span(), "DaCe rounds a float16 otherwise, so this cannot be written as a .sdfg");
  });
  Program program = lowered(given, registry);
  if (program.body.empty()) program.body = Region({Op(Return{{{}}}, {})});
  Writing writing;
  GraphWriter writer(writing, *Cursor::first(program));
  for (const Parameter& parameter : program.parameters)
    std::visit([&](const auto& one) { writing.names.define(one); }, parameter);
  Document positional = Document::array();
  for (const Parameter& parameter : program.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr) {
      writer.add_symbol(std::get<Symbol>(parameter));
      continue;
    }
    const auto involves = [&](const auto& pair) {
      return pair.first == *array || pair.second == *array;
    };
    const Effects& effects = program.body.effects();
    writer.add_argument(*array, std::ranges::any_of(program.overlaps, involves),
                        array->rank() == 0 && !effects.writes.contains(*array));
    if (!array->name().starts_with("__return")) positional.push_back(writing.names(*array));
  }
  Document graph = writer.write(identifier(program.name), program.body, Cursor::first(program));
  graph["attributes"]["arg_names"] = positional;
  if (writing.allocates || !writing.exceptions.empty()) {
    std::string code = support_code;
    for (const std::string& name : writing.exceptions)
      code += format("using {} = triode::Raised;\n", name);
    graph["attributes"]["global_code"] = {{"frame", code_block(code, "CPP")}};
  }
  int regions = 0;
  number_regions(graph, regions);
  graph["source_files"] = writing.sources;
  graph["dace_version"] = dace_version;
  return graph.dump(-1, ' ', false, Document::error_handler_t::replace) + "\n";
}

}  // namespace triode::sdfg

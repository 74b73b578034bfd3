#include "picture.hpp"

#include <set>

#include <triode/analysis/dataflow.hpp>
#include <triode/ir/cursor.hpp>

namespace triode::server {
namespace {

/// An operation without regions, as the text form has it.
std::string text_of_leaf(const Op& op) {
  Program holder{.body = Region({op})};
  // That clause would add a line to the heading, which is cut off.
  holder.strict = false;
  const std::string text = print(holder, Annotations::omit);
  const std::size_t start = text.find_first_not_of(' ', text.find('\n') + 1);
  return text.substr(start, text.rfind('\n', text.size() - 2) - start);
}

Json operation(const Op& op) {
  const auto leaf = [&](const char* kind) {
    return Json{{"kind", kind}, {"text", text_of_leaf(op)}};
  };
  return std::visit(
      Overloaded{
          [](const Nest& nest) {
            const auto range = [](const Dim& dim) {
              return format("{} in {}:{}", dim.index, dim.begin, dim.end);
            };
            std::string schedule = nest.schedule;
            for (const auto& [key, value] : nest.options)
              schedule += format("{}{}={}", schedule.empty() ? "" : " ", key, value);
            return Json{{"kind", to_string(nest.kind)},
                        {"text", format("{} ({})", nest.kind, join(nest.dims, ", ", range))},
                        {"schedule", schedule}};
          },
          [](const While&) {
            return Json{{"kind", "loop"}, {"text", "while"}};
          },
          [&](const Branch& branch) {
            const std::string text = text_of_leaf(op.with(Branch{branch.condition, Region()}));
            return Json{{"kind", "branch"}, {"text", text.substr(0, text.rfind(" {"))}};
          },
          [&](const Call& call) {
            Json node = leaf("library");
            node["library"] = call.kind;
            node["attributes"] = call.attributes;
            return node;
          },
          [&](const Invoke&) { return leaf("function"); },
          [&](const Tasklet&) { return leaf("tasklet"); },
          [&](const auto&) { return leaf("control"); }},
      op.what());
}

Json access(const Parameter& data) {
  const auto* array = std::get_if<Container>(&data);
  if (array == nullptr) return {{"kind", "symbol"}, {"text", name_of(data)}, {"type", "index"}};
  const std::string extents = array->rank() == 0 ? "" : format("[{}]", join(array->shape()));
  return {{"kind", array->role() == Container::Role::argument ? "argument" : "temporary"},
          {"text", array->name()},
          {"type", numpy_name(array->dtype()) + extents}};
}

/// The other lines whose work has become part of an operation's own expressions.
std::set<std::pair<std::string, int>> fused_lines(const Op& op) {
  std::set<std::pair<std::string, int>> lines;
  for (const Expr& expr : op.expressions())
    expr.holds([&](const Expr& part) {
      if (const Span& origin = part.origin()) lines.emplace(origin.file->name, origin.line);
      return false;
    });
  if (op.span()) lines.erase({op.span().file->name, op.span().line});
  return lines;
}

class Painter {
 public:
  explicit Painter(const SymbolValues& values) : values_(values) {}

  /// The functions of `whole` are drawn beside the operations.
  Json region(const Region& body, const std::optional<Cursor>& first,
              const Program& whole = {}) const {
    const Dataflow graph(body);
    Json nodes = Json::array();
    std::vector<std::vector<Movement>> moved;
    for (int k = 0; k < std::ssize(body.ops()); ++k) {
      nodes.push_back(node(first->sibling(k)));
      moved.push_back(movements(body.ops()[k], values_));
    }
    for (const Program& function : whole.functions)
      nodes.push_back(
          {{"kind", "function"},
           {"text",
            format("function {}({})", function.name, join(function.parameters, ", ", name_of))},
           {"place", function.name + "()"},
           {"regions", Json::array({region(function.body, Cursor::first(whole, function.name))})}});
    const auto position = [&](int node) {
      return node + (graph.data(node) ? whole.functions.size() : 0);
    };
    for (int k = static_cast<int>(moved.size()); k < graph.node_count(); ++k)
      nodes.push_back(access(*graph.data(k)));

    Json edges = Json::array();
    for (const auto& [from, to, kind] : graph.edges()) {
      Json& edge = edges.emplace_back(Json{{"from", position(from)}, {"to", position(to)}});
      if (kind != Dataflow::EdgeKind::flow) {
        edge["order"] = true;
        continue;
      }
      const bool is_write = graph.data(to) != nullptr;
      const Parameter& data = *graph.data(is_write ? to : from);
      for (const Movement& movement : moved[is_write ? from : to]) {
        if (movement.written != is_write || Parameter(movement.array) != data) continue;
        edge["subset"] = movement.subset;
        if (movement.bytes) edge["bytes"] = *movement.bytes;
      }
    }
    return {{"nodes", std::move(nodes)}, {"edges", std::move(edges)}};
  }

 private:
  Json node(const Cursor& at) const {
    Json made = operation(*at);
    made["place"] = at.place();
    if (const Span& span = at->span()) {
      made["file"] = span.file->name;
      made["line"] = span.line;
    }
    for (const auto& [file, line] : fused_lines(*at))
      made["fused"].push_back({{"file", file}, {"line", line}});
    const std::vector<Region> regions = at->regions();
    for (int arm = 0; arm < std::ssize(regions); ++arm)
      if (arm == 0 || !regions[arm].empty())
        made["regions"].push_back(region(regions[arm], at.first_child(arm)));
    return made;
  }

  const SymbolValues& values_;
};

}  // namespace

Json picture_of(const Program& program, const SymbolValues& values) {
  // A final `return None` has no edges, and so would be drawn at the top.
  std::vector<Op> ops = program.body.ops();
  const auto* last = ops.empty() ? nullptr : ops.back().as<Return>();
  if (last != nullptr && last->items.front().kind == ResultKind::none) ops.pop_back();
  return Painter(values).region(program.body.with_ops(ops), Cursor::first(program), program);
}

}  // namespace triode::server

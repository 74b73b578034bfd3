// Control flow, as DaCe's regions.

#include <utility>

#include "graph.hpp"

namespace triode::sdfg {

Document code_block(const std::string& text, const char* language) {
  return {{"string_data", text}, {"language", language}};
}

std::string GraphWriter::label(const std::string& hint) {
  return format("{}_{}", identifier(hint), writing_.blocks++);
}

Document GraphWriter::block(const char* type, const std::string& hint, Document attributes) {
  return {{"type", type},
          {"label", label(hint)},
          {"id", nullptr},
          {"collapsed", false},
          {"attributes", std::move(attributes)},
          {"nodes", Document::array()},
          {"edges", Document::array()}};
}

void GraphWriter::append(Chain& chain, Document block) {
  // Assignments need an edge, and that needs a block to leave.
  if (chain.blocks.empty() && !chain.pending.empty())
    chain.blocks.emplace_back(Document(), state_block({}));
  chain.blocks.emplace_back(std::exchange(chain.pending, Document::object()), std::move(block));
}

/// No assignment may read another of the same edge.
void GraphWriter::assign(Chain& chain, const std::string& symbol, const std::string& value) {
  if (!chain.pending.empty()) append(chain, state_block({}));
  symbols_[symbol] = "int64";
  chain.pending[symbol] = value;
}

Document GraphWriter::holding(Document region, Chain chain) {
  if (chain.blocks.empty() || !chain.pending.empty()) append(chain, state_block({}));
  for (std::size_t k = 0; k < chain.blocks.size(); ++k) {
    auto& [assignments, block] = chain.blocks[k];
    block["id"] = k;
    region["nodes"].push_back(std::move(block));
    if (k == 0) continue;
    const Document data{{"type", "InterstateEdge"},
                        {"attributes", {{"assignments", std::move(assignments)}}}};
    region["edges"].push_back({{"type", "Edge"},
                               {"attributes", {{"data", data}}},
                               {"src", text_of(k - 1)},
                               {"dst", text_of(k)}});
  }
  region["start_block"] = 0;
  region["cfg_list_id"] = 0;
  return region;
}

/// An empty condition means "else".
Document GraphWriter::conditional(
    const std::vector<std::pair<std::string, std::function<void(Chain&)>>>& arms) {
  Document result = block("ConditionalBlock", "if");
  for (const auto& [condition, fill] : arms) {
    Chain chain;
    fill(chain);
    Document arm = holding(block("ControlFlowRegion", "arm"), std::move(chain));
    result["branches"].push_back(
        Document::array({condition.empty() ? Document() : code_block(condition), std::move(arm)}));
  }
  return result;
}

std::string GraphWriter::value_of(const Expr& value, Chain& chain) {
  const Sym* known = value.symbolic();
  if (known && value.dtype() == DType::b8) return Python(names_).condition(*known);
  // DaCe hands an edge's assignments to SymPy, which cannot read casts.
  if (known && is_polynomial(*known)) return Python(names_).integer(*known);
  const Container scalar =
      declare_scalar(value.dtype() == DType::b8 ? "holds" : "value", value.dtype());
  append(chain, tasklet(Region({Op(Tasklet{{scalar}, value}, at_->span())})));
  return names_(scalar);
}

/// A While, or one dimension of a nest that has to run in order.
void GraphWriter::loop(const Cursor& at, std::size_t depth, Chain& chain) {
  const auto* nest = at->as<Nest>();
  const bool can_be_left = nest == nullptr || nest->kind == Nest::Kind::loop;
  Document attributes{{"loop_condition", code_block("True")}};
  if (nest != nullptr) {
    const Dim& dim = nest->dims[depth];
    const std::string index = names_.define(dim.index);
    symbols_[index] = "int64";
    attributes = {
        {"loop_variable", index},
        {"init_statement", code_block(format("{} = {}", index, Python(names_).integer(dim.begin)))},
        {"loop_condition", code_block(format("{} < {}", index, Python(names_).integer(dim.end)))},
        {"update_statement", code_block(format("{} = {} + 1", index, index))}};
  }
  Document region = block("LoopRegion", "loop", std::move(attributes));
  region["_meta_place"] = at.place();
  loops_.emplace_back();
  Chain body;
  if (nest != nullptr && depth + 1 < nest->dims.size()) {
    loop(at, depth + 1, body);
  } else {
    emit(at->regions().front(), at.first_child(), body);
  }
  if (const std::string flag = loops_.back().flag; !flag.empty()) {
    body.blocks.front().first = {{flag, "0"}};
    body.blocks.emplace(body.blocks.begin(), Document(), state_block({}));
  }
  loops_.pop_back();
  append(chain, holding(std::move(region), std::move(body)));

  if (!can_be_left || at->effects().exits == 0) return;
  const auto jump = [&](const char* type) {
    return [this, type](Chain& arm) { append(arm, block(type, "leave")); };
  };
  for (const Loop& outer : loops_) {
    if (outer.flag.empty()) continue;
    const bool is_next = &outer == &loops_.back();
    append(chain, is_next ? conditional({{outer.flag + " == 1", jump("BreakBlock")},
                                         {outer.flag + " == 2", jump("ContinueBlock")}})
                          : conditional({{outer.flag + " != 0", jump("BreakBlock")}}));
  }
}

void GraphWriter::leave(const Exit& exit, Chain& chain) {
  const bool breaks = exit.kind == Exit::Kind::break_;
  if (exit.depth > 1) {
    std::string& flag = loops_.at(loops_.size() - exit.depth).flag;
    if (flag.empty()) flag = names_.fresh("leaving");
    assign(chain, flag, breaks ? "1" : "2");
  }
  append(chain, block(breaks || exit.depth > 1 ? "BreakBlock" : "ContinueBlock", "leave"));
}

void GraphWriter::emit(const Cursor& at, Chain& chain) {
  const auto arm = [&](int k) {
    return [this, at, k](Chain& inner) { emit(at->regions()[k], at.first_child(k), inner); };
  };
  const auto nest = [&](const Nest& nest) {
    const bool fits = fits_a_tasklet(nest.body);
    if (nest.kind == Nest::Kind::loop ||
        (nest.kind == Nest::Kind::reduce && !(fits && has_resolvable_reductions(nest.body))))
      return loop(at, 0, chain);
    for (const Dim& dim : nest.dims) names_.define(dim.index);
    append(chain, fits ? tasklet(nest.body, &nest) : nested(at));
  };
  const auto branch = [&](const Branch& branch) {
    const std::string condition = value_of(branch.condition, chain);
    append(chain, branch.otherwise.empty() ? conditional({{condition, arm(0)}})
                                           : conditional({{condition, arm(0)}, {"", arm(1)}}));
  };
  const auto let = [&](const Let& let) {
    const std::string value = value_of(let.value, chain);
    assign(chain, names_.define(let.symbol), value);
  };
  std::visit(Overloaded{nest, branch, let, [&](const While&) { loop(at, 0, chain); },
                        [&](const Exit& exit) { leave(exit, chain); },
                        [&](const Carry& moves) { carry(moves, chain); },
                        [&](const Call& node) { append(chain, call(node)); },
                        [&](const Return&) { append(chain, block("ReturnBlock", "return")); },
                        [&](const auto&) { append(chain, tasklet(Region({*at}))); }},
             at->what());
}

/// A local's shape may use a Let of its own region, so each is declared where it is first needed.
void GraphWriter::emit(const Region& region, const std::optional<Cursor>& first, Chain& chain) {
  FlatSet<Container> declared;
  const std::function<void(const Container&)> provide = [&](const Container& array) {
    if (!region.owns(array) || !declared.insert(array)) return;
    if (array.base()) provide(*array.base());
    declare(array, chain);
  };
  for (int k = 0; k < std::ssize(region.ops()); ++k) {
    const Cursor at = at_ = first->sibling(k);
    const Effects& effects = at->effects();
    for (const FlatSet<Container>* used : {&effects.reads, &effects.writes, &effects.exposed})
      std::ranges::for_each(*used, provide);
    emit(at, chain);
  }
}

Document GraphWriter::write(const std::string& name, const Region& body,
                            const std::optional<Cursor>& first) {
  walk(body, [&](const Op& op) {
    if (const auto* carry = op.as<Carry>())
      for (const Carry::Move& move : carry->moves) handed_on_.insert(move.source.root());
  });
  Chain chain;
  emit(body, first, chain);
  Document graph = holding(block("SDFG", name), std::move(chain));
  graph["label"] = name;
  graph["attributes"] = {{"name", name},
                         {"_arrays", std::move(arrays_)},
                         {"symbols", std::move(symbols_)},
                         {"using_explicit_control_flow", true}};
  return graph;
}

}  // namespace triode::sdfg

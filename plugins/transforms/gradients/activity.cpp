#include "activity.hpp"

#include "slopes.hpp"

namespace triode::gradients {
namespace {

using Edges = std::multimap<Container, Container>;

void each_source(const Expr& expr, int level, const std::function<void(const Container&)>& visit) {
  if (expr.load() && is_inexact(expr.dtype())) visit(expr.load()->container);
  for (std::size_t k = 0; k < expr.operands().size(); ++k)
    if (passes_derivative(expr, k, level)) each_source(expr.operand(k), level, visit);
}

std::set<Container> reachable(const Edges& edges, std::vector<Container> pending) {
  std::set<Container> found;
  while (!pending.empty()) {
    const Container next = pending.back().root();
    pending.pop_back();
    if (!found.insert(next).second) continue;
    for (auto [edge, end] = edges.equal_range(next); edge != end; ++edge)
      pending.push_back(edge->second);
  }
  return found;
}

struct Flow {
  int level;
  Edges forward{};
  Edges backward{};

  void link(const Container& from, const Container& to) {
    if (!is_inexact(from.dtype()) || !is_inexact(to.dtype())) return;
    forward.emplace(from.root(), to.root());
    backward.emplace(to.root(), from.root());
  }

  void operator()(const Tasklet& tasklet) {
    each_source(tasklet.value, level,
                [&](const Container& source) { link(source, tasklet.target.container); });
  }

  void operator()(const Call& call) {
    for (const Window& input : call.inputs)
      for (const Window& output : call.outputs)
        link(input.memlet.container, output.memlet.container);
  }

  /// A function has one derivative, for which all of its operands are active.
  void operator()(const Invoke& invoke) {
    std::vector<Container> all;
    for (const Memlet& result : invoke.results) all.push_back(result.container);
    for (const Invoke::Operand& operand : invoke.operands)
      if (operand.array) all.push_back(*operand.array);
    for (const Container& one : all) {
      for (const Container& other : all) link(one, other);
      for (const Invoke::Operand& operand : invoke.operands)
        if (operand.value)
          each_source(*operand.value, level, [&](const Container& source) { link(source, one); });
    }
  }

  void operator()(const Carry& carry) {
    for (const auto& [target, source] : carry.moves) link(source, target), link(target, source);
  }

  void operator()(const auto&) {}
};

}  // namespace

Activity::Activity(const Region& region, const std::vector<Container>& sources,
                   const std::vector<Container>& sinks, int level)
    : level_(level) {
  Flow flow{level};
  walk(region, [&](const Op& op) { std::visit(flow, op.what()); });
  const std::set<Container> varied = reachable(flow.forward, sources);
  std::ranges::set_intersection(varied, reachable(flow.backward, sinks),
                                std::inserter(active_, active_.end()));
  walk(region, [&](const Op& op) {
    if (!op.regions().empty()) return;
    for (const Container& used : op.effects().touched())
      if (varied.contains(used.root()) && real_type(used.dtype()) != real_type(used.root().dtype()))
        fail(op.span(),
             "no derivative passes through memory that is seen both as {} and as {}; use plain "
             "arrays and astype, or take the view of triode.stop_gradient(...)",
             numpy_name(used.root().dtype()), numpy_name(used.dtype()));
  });
}

bool Activity::operator()(const Expr& expr) const {
  if (expr.load()) return (*this)(expr.load()->container);
  for (std::size_t k = 0; k < expr.operands().size(); ++k)
    if (passes_derivative(expr, k, level_) && (*this)(expr.operand(k))) return true;
  return false;
}

bool Activity::operator()(const Op& op) const {
  return std::ranges::any_of(op.effects().writes, [&](const Container& c) { return (*this)(c); });
}

}  // namespace triode::gradients

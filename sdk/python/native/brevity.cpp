#include "brevity.hpp"

#include <algorithm>
#include <utility>

namespace triode::python {
namespace {

/// A branch or an exit may hide a long loop from the calls that were timed, and so may a range that
/// depends on data. A range over what a mask has `selected` is no longer than the mask, so one of
/// those is allowed around any statement.
bool is_bounded(const Region& region, FlatSet<Symbol> known, FlatSet<Symbol> selected = {}) {
  const auto is_long = [](const Op& op) { return is_a<Nest, While, Call, Invoke>(op); };
  return std::ranges::all_of(region.ops(), [&](const Op& op) {
    if (op.effects().ordered || op.effects().carries || is_a<While, Invoke>(op)) return false;
    if (const auto* let = op.as<Let>();
        let && let->value.symbolic() && known.includes(let->value.symbolic()->symbols()))
      known.insert(let->symbol);
    if (const auto* call = op.as<Call>()) {
      FlatSet<Symbol> allowed = known;
      if (call->kind == "nonzero") {
        const FlatSet<Symbol> count = call->outputs.front().shape().front().symbols();
        allowed.merge(count), selected.merge(count);
      }
      return allowed.includes(op.effects().symbols);
    }
    if (op.as<Branch>()) return !holds(op, is_long) && op.effects().exits == 0;
    const auto* nest = op.as<Nest>();
    if (nest == nullptr) return true;
    FlatSet<Symbol> inside = known;
    FlatSet<Symbol> unused = selected;
    for (const Dim& dim : nest->dims) {
      if (!dim.is_fixed_by(inside)) {
        const std::optional<Symbol> count = dim.extent().symbol();
        if (!count || !std::exchange(unused, {}).contains(*count)) return false;
      }
      inside.insert(dim.index);
    }
    return is_bounded(nest->body, inside, unused);
  });
}

FlatSet<Symbol> symbols_of(const Program& program) {
  FlatSet<Symbol> symbols;
  for (const Parameter& parameter : program.parameters)
    if (const auto* symbol = std::get_if<Symbol>(&parameter)) symbols.insert(*symbol);
  return symbols;
}

}  // namespace

Brevity::Brevity(const Program& program)
    : is_bounded_(is_bounded(program.body, symbols_of(program))) {}

}  // namespace triode::python

// A range with numbers for ends is sampled, and any other is summed as a polynomial.

#include <triode/analysis/strictness.hpp>
#include <triode/analysis/traffic.hpp>

namespace triode {
namespace {

constexpr double large = 10'000;
/// Points to visit in a nest whose inner ranges vary. Each level takes the square root of the rest.
constexpr std::int64_t samples_in_a_nest = 4096;

Traffic operator+(Traffic a, const Traffic& b) {
  for (const auto& [line, count] : b.serial) a.serial[line] = a.serial[line] + count;
  return {a.operations + b.operations, a.bytes + b.bytes, std::move(a.serial)};
}

Traffic with_each_count(Traffic traffic, const std::function<Count(const Count&)>& change) {
  for (auto& [line, count] : traffic.serial) count = change(count);
  return {change(traffic.operations), change(traffic.bytes), std::move(traffic.serial)};
}

Traffic operator*(const Count& times, const Traffic& each) {
  return with_each_count(each, [&](const Count& count) { return times * count; });
}

std::pair<std::string, int> line_of(const Span& span) {
  return {span ? span.file->name : "", span.line};
}

/// Whether threads can share its points. They cannot if those meet in an array, or in a sum whose
/// order is fixed.
bool is_shared(const Op& op, bool strict) {
  const Nest& nest = *op.as<Nest>();
  if (nest.kind == Nest::Kind::loop || nest.schedule == "sequential" || nest.schedule == "vector")
    return false;
  if (nest.kind == Nest::Kind::map || !nest.schedule.empty()) return true;
  const auto meets_in_array = [&](const Op& inner) {
    const auto* update = inner.as<Tasklet>();
    return update && update->reduction && update->target.container.rank() > 0 &&
           op.effects().writes.contains(update->target.container) &&
           !update->target.uses(nest.dims.front().index);
  };
  return !holds(op, meets_in_array) &&
         !(strict && nest.order < Nest::Order::pairwise && has_rounding_sums(op));
}

int bytes_of(const Container& array) { return array.rank() > 0 ? size_of(array.dtype()) : 0; }

/// A repeated part counts once.
Traffic of_statement(const Op& op) {
  int operations = 0;
  int bytes = 0;
  std::vector<Expr> seen;
  for (std::vector<Expr> parts = op.expressions(); !parts.empty();) {
    const Expr part = parts.back();
    parts.pop_back();
    if (std::ranges::find(seen, part) != seen.end()) continue;
    seen.push_back(part);
    if (part.load()) bytes += bytes_of(part.load()->container);
    if (part.kind() == Expr::Kind::apply && !part.is(Prim::cast)) ++operations;
    parts.insert(parts.end(), part.operands().begin(), part.operands().end());
  }
  if (const auto* tasklet = op.as<Tasklet>()) {
    bytes += bytes_of(tasklet->target.container) * (tasklet->reduction ? 2 : 1);
    operations += tasklet->reduction ? 1 : 0;
  }
  return {operations, bytes, {{line_of(op.span()), operations}}};
}

/// Whether the index may decide how much the ranges and the region inside it do.
bool shapes(const Symbol& index, std::span<const Dim> inner, const Region& body) {
  const auto uses = [&](const Dim& dim) { return dim.range_uses(index); };
  bool found = std::ranges::any_of(inner, uses);
  walk(body, [&](const Op& op) {
    if (const auto* nest = op.as<Nest>()) found = found || std::ranges::any_of(nest->dims, uses);
    if (op.as<Call>()) found = found || op.effects().symbols.contains(index);
    if (op.as<Let>() || op.as<Branch>())
      if (const Expr value = op.expressions().front(); value.symbolic())
        found = found || value.symbolic()->uses(index);
  });
  return found;
}

class Counter {
 public:
  Counter(const std::map<Symbol, std::int64_t>& values,
          const std::function<Region(const Op&)>& expand, bool strict)
      : known_(values.begin(), values.end()), expand_(expand), strict_(strict) {}

  Traffic of(const Region& region) {
    Traffic total;
    for (const Op& op : region.ops()) total = total + of_statement(op) + inside(op);
    return total;
  }

 private:
  Traffic inside(const Op& op) {
    if (const auto* nest = op.as<Nest>()) return of(*nest, is_shared(op, strict_));
    if (const auto* loop = op.as<While>())
      return Count(unknown("trips", op.span())) * of(loop->body);
    if (const auto* branch = op.as<Branch>()) return of(*branch);
    if (const auto* call = op.as<Call>()) return of(*call, op);
    if (op.as<Invoke>()) {
      const Count work(unknown("work", op.span()));
      return {work, Count(unknown("bytes", op.span())), {{line_of(op.span()), work}}};
    }
    if (const auto* let = op.as<Let>()) {
      if (const Sym* value = let->value.symbolic()) {
        known_.insert_or_assign(let->symbol, resolve(*value));
      } else {
        known_.insert_or_assign(let->symbol, unknown(let->symbol.name(), op.span()));
      }
    }
    return {};
  }

  Traffic of(const Nest& nest, bool is_shared) {
    Traffic total = over(nest.dims, nest.body, [&] { return of(nest.body); });
    if (!is_shared) return total;
    const Count points = over(nest.dims, {}, [] { return Traffic{1, 0}; }).operations;
    for (auto& [line, count] : total.serial)
      count = points.number() == 0.0 ? 0 : count * points.reciprocal();
    return total;
  }

  Traffic of(const Branch& branch) {
    if (const Sym* condition = branch.condition.symbolic())
      if (const auto holds = resolve(*condition).constant())
        return of(*holds != 0 ? branch.then : branch.otherwise);
    const auto weight = [&](const Traffic& t) { return typical(t.operations + t.bytes); };
    return std::max({of(branch.then), of(branch.otherwise)},
                    [&](const Traffic& a, const Traffic& b) { return weight(a) < weight(b); });
  }

  Traffic of(const Call& call, const Op& op) {
    Traffic total;
    for (const auto* side : {&call.inputs, &call.outputs})
      for (const Window& operand : *side)
        total = total + over(operand.dims, {}, [&] {
                  return Traffic{1, bytes_of(operand.memlet.container)};
                });
    // If the expansion's loops depend on data, one operation for each element says more.
    const Region expansion = expand_(op);
    bool regular = !expansion.empty();
    walk(expansion, [&](const Op& part) { regular = regular && !part.as<While>(); });
    if (regular) total.operations = of(expansion).operations;
    total.serial = {{line_of(op.span()), 1}};
    return total;
  }

  Traffic over(std::span<const Dim> dims, const Region& body,
               const std::function<Traffic()>& each) {
    if (dims.empty()) return each();
    const Dim& dim = dims.front();
    const auto rest = [&] { return over(dims.subspan(1), body, each); };
    const Sym begin = resolve(dim.begin);
    const Sym end = resolve(dim.end);
    known_.erase(dim.index);
    if (const auto length = (end - begin).constant()) {
      if (*length <= 0) return {};
      if (!shapes(dim.index, dims.subspan(1), body)) return static_cast<double>(*length) * rest();
      return sampled(dim.index, begin, *length, rest);
    }
    middles_[dim.index] = typical(smooth(begin + end)) / 2;
    const Traffic inner = rest();
    const Count low = smooth(begin);
    const Count high = smooth(end, tiles_.contains(dim.index));
    return with_each_count(inner,
                           [&](const Count& count) { return count.sum(dim.index, low, high); });
  }

  /// Equal stretches, each of which counts as its middle point does.
  Traffic sampled(const Symbol& index, const Sym& begin, std::int64_t length,
                  const std::function<Traffic()>& each) {
    const std::int64_t budget = samples_;
    std::int64_t count = 1;
    while (count < length && (count + 1) * (count + 1) <= budget) ++count;
    samples_ = budget / count;
    const auto edge = [&](std::int64_t k) {
      return length / count * k + std::min(k, length % count);
    };
    Traffic total;
    for (std::int64_t k = 0; k < count; ++k) {
      const std::int64_t width = edge(k + 1) - edge(k);
      known_.insert_or_assign(index, begin + (edge(k) + (width - k % 2) / 2));
      total = total + static_cast<double>(width) * each();
    }
    samples_ = budget;
    return total;
  }

  Symbol unknown(const std::string& name, const Span& span) {
    const std::string full = format("{}@{}", name, span.line);
    return unknowns_.try_emplace(full, full).first->second;
  }

  /// For choosing between amounts: sizes are large, and each index is halfway along its range.
  double typical(const Count& count) const {
    return count.evaluate([&](const Symbol& symbol) {
      return middles_.contains(symbol) ? middles_.at(symbol) : large;
    });
  }

  Sym resolve(const Sym& value) const {
    return value.substitute([&](const Symbol& symbol) {
      const auto found = known_.find(symbol);
      return found == known_.end() ? std::nullopt : std::optional(found->second);
    });
  }

  /// The polynomial that `value` follows for large sizes. Every tile counts as whole and their
  /// number as a fraction, so `rounded_up` undoes what ceil_div() added.
  Count smooth(const Sym& value, bool rounded_up = false) {
    Count total = static_cast<double>(value.offset());
    for (const Term& term : value.terms()) {
      Count product = static_cast<double>(term.coefficient);
      for (const Atom& factor : term.factors) product = product * smooth(factor, rounded_up);
      total = total + product;
    }
    return total;
  }

  Count smooth(const Atom& atom, bool rounded_up) {
    const std::span<const Sym> operands = atom.operands();
    switch (atom.kind()) {
      case Atom::Kind::symbol: return Count(atom.symbols().back());
      case Atom::Kind::floor_div:
        return smooth(rounded_up ? operands[0] - operands[1] + 1 : operands[0]) *
               smooth(operands[1]).reciprocal();
      case Atom::Kind::min:
      case Atom::Kind::max: return extremum(operands, atom.kind() == Atom::Kind::min ? -1 : 1);
      case Atom::Kind::select: return extremum(operands.subspan(1), 1);
      default: return atom.is_condition() ? 1 : 0;
    }
  }

  Count extremum(std::span<const Sym> operands, double sign) {
    std::optional<Count> best;
    for (const Sym& operand : operands) {
      Count value = smooth(operand);
      for (const Symbol& symbol : operand.symbols()) {
        const Sym slope = operand.slope(symbol).value_or(1);
        if (sign > 0 || !middles_.contains(symbol) || slope == 1 || slope == -1) continue;
        tiles_.insert(symbol);
        return value;
      }
      if (!best || sign * typical(value) > sign * typical(*best)) best = value;
    }
    return *best;
  }

  std::map<Symbol, Sym> known_;
  const std::function<Region(const Op&)>& expand_;
  bool strict_;
  std::map<Symbol, double> middles_;
  /// Indices that count tiles.
  FlatSet<Symbol> tiles_;
  std::map<std::string, Symbol> unknowns_;
  std::int64_t samples_ = samples_in_a_nest;
};

}  // namespace

Count Traffic::span() const {
  Count total;
  for (const auto& [line, count] : serial) total = total + count;
  return total;
}

Traffic traffic(const Program& program, const std::map<Symbol, std::int64_t>& values,
                const std::function<Region(const Op&)>& expand) {
  return Counter(values, expand, program.strict).of(program.body);
}

}  // namespace triode

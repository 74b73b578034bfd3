#include "estimates.hpp"

#include <triode/analysis/footprint.hpp>
#include <triode/plugin/library.hpp>

#include "../call/implied.hpp"

namespace triode {
namespace {

struct Interval {
  Sym first;
  Sym last;
};

/// Nothing unless the subscript is linear in the indices.
std::optional<Interval> reach(const Access& access, int axis) {
  if (access.anywhere) return std::nullopt;
  Interval interval{access.element.index[axis], access.element.index[axis]};
  for (Sym* bound : {&interval.first, &interval.last}) {
    for (auto dim = access.dims.rbegin(); dim != access.dims.rend(); ++dim) {
      const std::optional<Sym> slope = bound->slope(dim->index);
      if (!slope || !slope->constant()) return std::nullopt;
      const bool at_start = (*slope->constant() > 0) == (bound == &interval.first);
      *bound = bound->substitute(dim->index, at_start ? dim->begin : dim->end - 1);
    }
    if (std::ranges::any_of(access.inner, [&](const Symbol& inner) { return bound->uses(inner); }))
      return std::nullopt;
  }
  return interval;
}

Interval hull(const std::vector<const Access*>& accesses, int axis) {
  Interval all{0, accesses.front()->container().shape()[axis] - 1};
  std::optional<Interval> found;
  for (const Access* access : accesses) {
    const std::optional<Interval> next = reach(*access, axis);
    if (!next) return all;
    if (!found) found = next;
    const auto before = (found->first - next->first).constant();
    const auto beyond = (next->last - found->last).constant();
    found->first = before ? found->first - std::max<std::int64_t>(*before, 0) : all.first;
    found->last = beyond ? found->last + std::max<std::int64_t>(*beyond, 0) : all.last;
  }
  return *found;
}

}  // namespace

std::optional<std::int64_t> detail::value_of(const Sym& integer, const SymbolValues& values) {
  const auto is_known = [&](const Symbol& symbol) { return values.contains(symbol); };
  if (!std::ranges::all_of(integer.symbols(), is_known)) return std::nullopt;
  return integer.evaluate([&](const Symbol& symbol) { return values.at(symbol); });
}

SymbolValues detail::symbol_values(const Program& program, const NamedTensors& inputs) {
  const auto given = [&](std::size_t k) -> const Tensor* {
    const auto found =
        std::ranges::find(inputs, name_of(program.parameters[k]), &NamedTensors::value_type::first);
    return found == inputs.end() ? nullptr : &found->second;
  };
  SymbolValues values;
  for (std::size_t k = 0; k < program.parameters.size(); ++k)
    if (const auto* symbol = std::get_if<Symbol>(&program.parameters[k]))
      if (const Tensor* value = given(k); value && value->rank() == 0)
        values.emplace(*symbol, Scalar::load(value->dtype, value->data).cast(DType::i64).integer);
  for (const Implied& source : implied_symbols(program)) {
    const Tensor* array = given(source.array);
    if (array == nullptr || source.axis >= array->rank()) continue;
    const Tensor whole = array->outline();
    values.emplace(std::get<Symbol>(program.parameters[source.symbol]),
                   source.value({nullptr, whole.shape.data(), whole.strides.data()}));
  }
  return values;
}

Traffic detail::traffic_of(const Program& program, const SymbolValues& values,
                           const Registry& registry) {
  return traffic(program, values, [&](const Op& op) {
    const Call& call = *op.as<Call>();
    const auto* node = registry.find<LibraryNode>(call.kind);
    const auto* pure = registry.find<Expansion>(call.kind + ".pure");
    return node && pure && !node->check(call).refused() ? pure->expand(call, op.span()) : Region();
  });
}

SymbolValues typical_values(const Program& program, const NamedTensors& inputs) {
  SymbolValues values = detail::symbol_values(program, inputs);
  const auto define = [&](const Symbol& symbol, const Sym& definition) {
    if (const auto value = detail::value_of(definition, values)) values.emplace(symbol, *value);
  };
  walk(program.body, [&](const Op& op) {
    if (const auto* let = op.as<Let>(); let && let->value.symbolic())
      define(let->symbol, *let->value.symbolic());
    if (const auto* nest = op.as<Nest>())
      for (const Dim& dim : nest->dims) define(dim.index, floor_div(dim.begin + dim.end - 1, 2));
  });
  return values;
}

std::vector<Movement> movements(const Op& op, const SymbolValues& values) {
  const Footprint accesses = footprint(op);
  std::map<std::pair<Container, bool>, std::vector<const Access*>> groups;
  for (const Access& access : accesses) {
    if (access.reads()) groups[{access.container(), false}].push_back(&access);
    if (access.writes()) groups[{access.container(), true}].push_back(&access);
  }
  std::vector<Movement> found;
  for (const auto& [key, group] : groups) {
    std::vector<std::string> ranges;
    std::optional<double> bytes = size_of(key.first.dtype());
    for (int axis = 0; axis < key.first.rank(); ++axis) {
      const auto [first, last] = hull(group, axis);
      ranges.push_back(first == last ? to_string(first) : format("{}:{}", first, last + 1));
      const auto count = detail::value_of(max(last + 1 - first, 0), values);
      bytes = bytes && count ? std::optional(*bytes * *count) : std::nullopt;
    }
    found.push_back({key.first, key.second, join(ranges), bytes});
  }
  return found;
}

}  // namespace triode

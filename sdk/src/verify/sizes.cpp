#include "sizes.hpp"

#include <numeric>

#include <triode/analysis/cost.hpp>
#include <triode/ir/remap.hpp>

namespace triode::detail {
namespace {

constexpr int repair_rounds = 64;
constexpr int search_radius = 16;

}  // namespace

Sizes::Sizes(const Program& program) : program_(&program) {
  for (const Sym& requirement : program.requirements)
    for (const Sym& part : conjuncts(requirement)) conditions_.push_back(part);
  for (const Parameter& parameter : program.parameters) {
    if (const auto* array = std::get_if<Container>(&parameter)) {
      arrays_.push_back(*array);
      for (const Sym& extent : array->shape()) conditions_.push_back(extent >= 0);
    } else {
      values_.emplace(std::get<Symbol>(parameter), 0);
    }
  }
}

std::optional<Sizes> Sizes::draw(const Program& program, int low, int high, double work,
                                 Random& random) {
  Sizes sizes(program);
  std::vector<Symbol> symbols;
  for (auto& [symbol, value] : sizes.values_) {
    symbols.push_back(symbol);
    value = random.between(low, high);
  }
  random.shuffle(symbols);
  if (!sizes.repair(random)) return std::nullopt;
  for (const Symbol& symbol : symbols) {
    if (sizes.work() <= work) break;
    sizes.values_[symbol] = random.between(2, 3);
    if (!sizes.repair(random)) return std::nullopt;
  }

  FlatSet<Symbol> chosen;
  for (const Container& array : sizes.arrays_)
    for (const Sym& extent : array.shape()) chosen.merge(extent.symbols());
  for (const Container& array : sizes.arrays_) sizes.choose_strides(array, chosen, random);
  if (!sizes.repair(random)) return std::nullopt;
  for (const Container& array : sizes.arrays_)
    if (program.body.effects().writes.contains(array) && !sizes.has_distinct_elements(array))
      return std::nullopt;
  return sizes;
}

std::int64_t Sizes::operator()(const Sym& value) const {
  return value.evaluate([&](const Symbol& symbol) { return values_.at(symbol); });
}

std::vector<std::int64_t> Sizes::operator()(const std::vector<Sym>& values) const {
  std::vector<std::int64_t> numbers;
  for (const Sym& value : values) numbers.push_back((*this)(value));
  return numbers;
}

double Sizes::work() const {
  Remap known;
  for (const auto& [symbol, value] : values_) known.set(symbol, value);
  double total = 0;
  for (const Op& op : program_->body.ops())
    if (const auto estimate = known(triode::work(op)).constant()) total += std::abs(estimate->real);
  for (const Container& array : arrays_) {
    const std::vector<std::int64_t> shape = (*this)(array.shape());
    total += std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
  }
  return total;
}

std::int64_t Sizes::violations() const {
  return std::ranges::count(conditions_, 0, [&](const Sym& c) { return (*this)(c); });
}

/// A local search: it mends one condition at a time, by the change that leaves the fewest broken.
bool Sizes::repair(Random& random) {
  for (int round = 0; round < repair_rounds + 2 * std::ssize(conditions_); ++round) {
    std::vector<Sym> broken = conditions_;
    std::erase_if(broken, [&](const Sym& condition) { return (*this)(condition) != 0; });
    if (broken.empty()) return true;
    const Sym condition = random.pick(broken);
    std::vector<Symbol> symbols(condition.symbols().begin(), condition.symbols().end());
    if (symbols.empty()) return false;
    const Symbol symbol = random.pick(symbols);

    std::int64_t best = values_[symbol] + 1;
    std::int64_t fewest = INT64_MAX;
    for (const std::int64_t guess : guesses(condition, symbol)) {
      values_[symbol] = guess;
      if ((*this)(condition) == 0) continue;
      if (const std::int64_t left = violations(); left < fewest) {
        fewest = left;
        best = guess;
      }
    }
    values_[symbol] = best;
  }
  return false;
}

/// Values near the present one, then those at which a part of the condition changes sign.
std::vector<std::int64_t> Sizes::guesses(const Sym& condition, const Symbol& symbol) const {
  const std::int64_t now = values_.at(symbol);
  std::vector<std::int64_t> found;
  for (int distance = 1; distance <= search_radius; ++distance)
    found.insert(found.end(), {now + distance, now - distance});
  std::vector<Sym> parts{condition};
  while (!parts.empty()) {
    const Sym part = parts.back();
    parts.pop_back();
    if (const auto constant = part.constant()) found.push_back(*constant);
    if (const std::int64_t slope = (*this)(part.slope(symbol).value_or(0)); slope != 0)
      for (const int nudge : {0, 1, -1}) found.push_back(now - (*this)(part) / slope + nudge);
    for (const Term& term : part.terms())
      for (const Atom& factor : term.factors)
        parts.insert(parts.end(), factor.operands().begin(), factor.operands().end());
  }
  return found;
}

/// Each free stride steps over all the axes before it, sometimes with a gap, and either way.
void Sizes::choose_strides(const Container& array, FlatSet<Symbol>& chosen, Random& random) {
  std::vector<int> free;
  std::int64_t reach = 0;
  const auto cover = [&](int axis) {
    const std::int64_t steps = std::max<std::int64_t>((*this)(array.shape()[axis]) - 1, 0);
    reach += steps * std::abs((*this)(array.strides()[axis]));
  };
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (const auto symbol = array.strides()[axis].symbol(); symbol && chosen.insert(*symbol)) {
      free.push_back(axis);
    } else {
      cover(axis);
    }
  }
  random.shuffle(free);
  for (const int axis : free) {
    const std::int64_t stride = reach + random.between(1, 3);
    values_[*array.strides()[axis].symbol()] = random.percent(30) ? -stride : stride;
    cover(axis);
  }
}

bool Sizes::has_distinct_elements(const Container& array) const {
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t extent = (*this)(array.shape()[axis]);
    if (extent == 0) return true;
    if (extent > 1) axes.emplace_back(std::abs((*this)(array.strides()[axis])), extent);
  }
  std::ranges::sort(axes);
  std::int64_t reach = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= reach) return false;
    reach += stride * (extent - 1);
  }
  return true;
}

}  // namespace triode::detail

#include "scope.hpp"

#include <algorithm>
#include <functional>

#include <triode/support/text.hpp>

namespace triode::detail {

std::string shifted(const std::string& value, int by) {
  return by == 0 ? value : format("{} {} {}", value, by > 0 ? '+' : '-', std::abs(by));
}

std::string Axis::extent() const { return shifted(size, halo); }

bool Variable::is_whole() const {
  return std::ranges::all_of(axes, [](const Axis& axis) { return axis.pinned.empty(); });
}

std::string Variable::shape() const {
  return axes.empty() ? "" : format("[{}]", join(axes, ", ", std::mem_fn(&Axis::extent)));
}

/// `preferred` counts the suitable counters from the innermost.
std::optional<std::string> Scope::subscript(const Axis& axis, std::size_t preferred,
                                            Random& random) const {
  if (!axis.pinned.empty()) return axis.pinned;
  std::vector<Counter> suitable;
  for (auto counter = counters.rbegin(); counter != counters.rend(); ++counter)
    if (counter->size == axis.size && -counter->low <= axis.halo - counter->high)
      suitable.push_back(*counter);
  const bool never_empty = least_size + axis.halo > 0;
  if (suitable.empty() || (never_empty && random.percent(4))) {
    if (!never_empty) return std::nullopt;
    return random.percent(60) ? "0" : shifted(axis.size, axis.halo - 1);
  }
  const Counter counter = random.percent(75) ? suitable[std::min(preferred, suitable.size() - 1)]
                                             : random.pick(suitable);
  const int least = -counter.low;
  const int most = axis.halo - counter.high;
  const std::string plain = shifted(counter.name, std::clamp(0, least, most));
  if (random.percent(3)) return format("{} - ({})", shifted(axis.size, axis.halo - 1), plain);
  if (random.percent(2)) return format("({} + 1) % ({})", plain, axis.extent());
  if (random.percent(2)) return format("({}) // 2", plain);
  return random.percent(55) ? plain : shifted(counter.name, random.between(least, most));
}

std::optional<std::string> Scope::element(const Variable& variable, Random& random) const {
  std::vector<std::string> index;
  for (auto axis = variable.axes.begin(); axis != variable.axes.end(); ++axis) {
    const auto later = std::ranges::count(axis + 1, variable.axes.end(), axis->size, &Axis::size);
    const std::optional<std::string> found = subscript(*axis, later, random);
    if (!found) return std::nullopt;
    index.push_back(*found);
  }
  return index.empty() ? variable.name : format("{}[{}]", variable.name, join(index));
}

std::optional<Variable> Scope::choose(bool (*test)(const Variable&), Random& random) const {
  std::vector<Variable> passed;
  std::ranges::copy_if(variables, std::back_inserter(passed), test);
  if (passed.empty()) return std::nullopt;
  return random.percent(35) ? passed.back() : random.pick(passed);
}

void Scope::touch(const std::string& name) {
  const auto found = std::ranges::find(variables, name, &Variable::name);
  if (found != variables.end()) std::rotate(found, found + 1, variables.end());
}

void Scope::share(const std::vector<Variable>& targets) {
  std::erase_if(variables, [&](const Variable& variable) {
    return std::ranges::count(targets, variable.family, &Variable::family) > 0;
  });
  for (Variable& variable : variables) variable.writable = false;
  variables.insert(variables.begin(), targets.begin(), targets.end());
  parallel = true;
  loops = 0;
}

}  // namespace triode::detail

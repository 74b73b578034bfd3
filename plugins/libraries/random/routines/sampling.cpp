// Permutations, and samples of positions.

#include <numeric>
#include <unordered_set>
#include <utility>
#include <vector>

#include "distributions.hpp"

namespace triode_draws {
namespace {

/// Fisher and Yates's shuffle, down to position `first`. `pick(k)` is at most k.
template <class Items, class Pick>
void shuffle_from(Int first, Int count, Items& items, const Pick& pick) {
  for (Int k = count - 1; k >= first; --k) std::swap(items[k], items[pick(k)]);
}

std::vector<Int> all_below(Int count) {
  std::vector<Int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// What has been chosen so far. A few are quicker to search than to hash.
class Chosen {
 public:
  explicit Chosen(Vector<Int> places) : places_(places) {}

  bool is_full() const { return count_ == places_.size; }
  Int missing() const { return places_.size - count_; }

  /// False if it is there already.
  bool add(Int value) {
    if (places_.size > few && !hashed_.insert(value).second) return false;
    for (Int k = 0; places_.size <= few && k < count_; ++k)
      if (places_[k] == value) return false;
    places_[count_++] = value;
    return true;
  }

 private:
  static constexpr Int few = 128;

  Vector<Int> places_;
  Int count_ = 0;
  std::unordered_set<Int> hashed_;
};

class Cumulative {
 public:
  template <class Chances>
  Cumulative(const Chances& chances, Int count) : count_(count), sums_(count) {
    double sum = 0;
    for (Int k = 0; k < count; ++k) sums_[k] = sum += chances[k];
  }

  /// Only the sums that the search meets are normalised.
  Int position_of(double share) const {
    const double total = sums_[count_ - 1];
    const auto is_before = [&](double sum) { return sum / total <= share; };
    return std::partition_point(&sums_[0], &sums_[count_ - 1], is_before) - &sums_[0];
  }

 private:
  Int count_;
  triode::runtime::Buffer<double> sums_;
};

}  // namespace

void permutation(const Stream& s, Vector<Int> order) {
  for (Int k = 0; k < order.size; ++k) order[k] = k;
  shuffle_from(1, order.size, order, [&](Int most) { return masked(s, most); });
}

void python_permutation(const Stream& s, Vector<Int> order) {
  for (Int k = 0; k < order.size; ++k) order[k] = k;
  shuffle_from(1, order.size, order, [&](Int most) { return python_below(s, most + 1); });
}

/// The end of a shuffle if it is much of a large population, and otherwise Floyd's algorithm.
void subset(const Stream& s, Int population, Int is_shuffled, Vector<Int> chosen) {
  const auto pick = [&](Int most) { return Int(bounded(s, most)); };
  const Int first = population - chosen.size;
  if (population > 10000 && chosen.size > population / (is_shuffled != 0 ? 50 : 20)) {
    std::vector<Int> all = all_below(population);
    shuffle_from(std::max<Int>(first, 1), population, all, pick);
    for (Int k = 0; k < chosen.size; ++k) chosen[k] = all[first + k];
    return;
  }
  Chosen found(chosen);
  for (Int last = first; last < population; ++last)
    if (!found.add(pick(last))) found.add(last);
  if (is_shuffled != 0) shuffle_from(1, chosen.size, chosen, pick);
}

/// Python draws from a shrinking pool if that takes less memory than a set would.
void python_subset(const Stream& s, Int population, Vector<Int> chosen) {
  Int table = 1;
  while (table < 3 * chosen.size) table *= 4;
  if (population > 21 + (chosen.size > 5 ? table : 0)) {
    for (Chosen found(chosen); !found.is_full();) found.add(Int(python_below(s, population)));
    return;
  }
  std::vector<Int> pool = all_below(population);
  for (Int k = 0; k < chosen.size; ++k) {
    Int& item = pool[python_below(s, population - k)];
    chosen[k] = std::exchange(item, pool[population - k - 1]);
  }
}

void weighted(const Stream& s, Vector<const double> chances, Vector<Int> chosen) {
  const Cumulative cumulative(chances, chances.size);
  for (Int k = 0; k < chosen.size; ++k) chosen[k] = cumulative.position_of(uniform(s));
}

/// Each round draws as many as are missing, from the chances of those that are not yet chosen.
void weighted_subset(const Stream& s, Vector<const double> chances, Vector<Int> chosen) {
  std::vector<double> open(chances.size);
  for (Int k = 0; k < chances.size; ++k) open[k] = chances[k];
  for (Chosen found(chosen); !found.is_full();) {
    const Cumulative cumulative(open, chances.size);
    for (Int draws = found.missing(); draws > 0; --draws) {
      const Int position = cumulative.position_of(uniform(s));
      found.add(position);
      open[position] = 0;
    }
  }
}

}  // namespace triode_draws

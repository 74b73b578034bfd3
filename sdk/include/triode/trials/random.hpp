// Seeded choices. The standard distributions differ between libraries, and a seed should not.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace triode::detail {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// SplitMix64.
  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }

  /// Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(bits() % (high - low + 1)); }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <class T>
  T pick(const std::vector<T>& items) {
    return items[bits() % items.size()];
  }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[bits() % items.size()];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t k = items.size(); k > 1; --k) std::swap(items[k - 1], items[bits() % k]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace triode::detail

// A set as a sorted vector. The sets that analyses pass around are small and often merged.

#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace triode {

template <class T>
class FlatSet {
 public:
  FlatSet() = default;
  /// In any order, and with any repeats.
  explicit FlatSet(std::vector<T> items) : items_(std::move(items)) {
    std::sort(items_.begin(), items_.end());
    items_.erase(std::unique(items_.begin(), items_.end()), items_.end());
  }

  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size(); }
  const T& back() const { return items_.back(); }

  bool contains(const T& item) const { return std::binary_search(begin(), end(), item); }

  bool includes(const FlatSet& other) const {
    return std::includes(begin(), end(), other.begin(), other.end());
  }

  bool intersects(const FlatSet& other) const {
    if (size() > other.size()) return other.intersects(*this);
    return std::any_of(begin(), end(), [&](const T& item) { return other.contains(item); });
  }

  /// Whether the item is new.
  bool insert(const T& item) {
    const auto place = std::lower_bound(items_.begin(), items_.end(), item);
    if (place != items_.end() && *place == item) return false;
    items_.insert(place, item);
    return true;
  }

  void merge(const FlatSet& other) {
    if (empty()) {
      items_ = other.items_;
    } else {
      for (const T& item : other) insert(item);
    }
  }

  void erase(const T& item) {
    const auto place = std::lower_bound(items_.begin(), items_.end(), item);
    if (place != items_.end() && *place == item) items_.erase(place);
  }

  bool operator==(const FlatSet&) const = default;

 private:
  std::vector<T> items_;
};

}  // namespace triode

// Cuts: which rank holds which elements of an array.

#pragma once

#include <map>

#include <triode/ir/program.hpp>

namespace triode::distribute {

inline Sym clamp(const Sym& value, const Sym& least, const Sym& most) {
  return min(max(value, least), most);
}

/// An axis is cut where one of `reference` elements would be, moved by `shift`. So the interior of
/// a grid can be cut along with the grid, and their elements meet on one rank.
struct Cut {
  int axis;
  Sym reference;
  Sym shift = 0;
};

/// For each axis of the mesh that cuts an array.
using Division = std::map<int, Cut>;

class Mesh {
 public:
  explicit Mesh(std::vector<int> sides) : ranks_{std::move(sides)} {}

  const std::vector<int>& sides() const { return ranks_.mesh; }
  int axes() const { return static_cast<int>(sides().size()); }
  int size() const { return ranks_.ranks(); }

  Sym coordinate(const Sym& rank, int m) const {
    const Sym position = floor_div(rank, ranks_.stride(m));
    return sides()[m] == 1 ? 0 : m == 0 ? position : mod(position, sides()[m]);
  }

  /// Where block `k` of the range from `begin` to `end` starts. The outer blocks take what lies
  /// beyond the reference.
  Sym edge(int m, const Sym& k, const Sym& reference, const Sym& shift, const Sym& begin,
           const Sym& end) const {
    Sym even = floor_div(k * reference, sides()[m]) + shift;
    if (shift == begin && reference + shift == end) return even;
    return select(k <= 0, begin, select(k >= sides()[m], end, clamp(even, begin, end)));
  }

  /// The elements that a rank holds. The dimensions are fresh.
  std::vector<Dim> owned(const Container& array, const Division& division, const Sym& rank) const {
    std::vector<Dim> box;
    for (const Sym& extent : array.shape()) box.push_back({Symbol("e"), 0, extent});
    for (const auto& [m, cut] : division) {
      const auto at = [&, m = m, cut = cut](const Sym& k) {
        return edge(m, k, cut.reference, cut.shift, 0, array.shape()[cut.axis]);
      };
      box[cut.axis].begin = at(coordinate(rank, m));
      box[cut.axis].end = at(coordinate(rank, m) + 1);
    }
    return box;
  }

  Sharding sharding(const Container& array, const Division& division) const {
    Sharding result{sides(), std::vector(array.rank(), Sharding::whole)};
    for (const auto& [m, cut] : division) result.axes[cut.axis] = m;
    return result;
  }

 private:
  Sharding ranks_;
};

/// The arrays that are not replicated.
struct Divisions : std::map<Container, Division> {
  const Cut* cut(const Container& array, int m) const {
    const auto found = find(array);
    return found != end() && found->second.contains(m) ? &found->second.at(m) : nullptr;
  }

  bool touch(const Effects& effects) const {
    const auto is_cut = [&](const Container& array) { return contains(array); };
    return std::ranges::any_of(effects.reads, is_cut) ||
           std::ranges::any_of(effects.writes, is_cut);
  }
};

}  // namespace triode::distribute

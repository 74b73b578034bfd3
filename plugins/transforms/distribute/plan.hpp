// How a statement is shared out: by the rule that the owner of an element computes it.
//
// Along each axis of the mesh, a statement is either cut along with one of its arrays, or repeated
// by every rank. Repeating is always right, so it is the answer to whatever is not understood.

#pragma once

#include "cuts.hpp"
#include "statement.hpp"

namespace triode::distribute {

/// The points of a statement go where an array of `reference` elements has element `position`.
struct Split {
  /// The dimension that the position moves with. Without one, a single rank has all the points.
  std::optional<std::size_t> dim;
  Sym position;
  Sym reference;
  /// Of the access that it follows.
  int breadth = 0;
};

struct Operand {
  enum class Reach : std::uint8_t {
    own,   ///< A rank touches only what it holds.
    near,  ///< It does, but for the points near the edges of its block.
    far,   ///< It works on a copy of all that its points touch.
    all,   ///< It works on a copy of all that the statement touches.
  };

  Reach reach = Reach::own;
  /// For each mesh axis along which it moves with the split: the distances of its subscripts from
  /// the position. That of its writes is first.
  std::map<int, std::vector<Offset>> offsets{};
  /// The mesh axes along which those may leave the rank's block.
  FlatSet<int> strays{};
  bool written = false;
  /// The mesh axes along which ranks write different things to their copies, and must merge them.
  FlatSet<int> merged{};
  /// How. Without a reduction, each element has one writer, found along this axis of the array.
  std::optional<Prim> reduction{};
  std::map<int, std::pair<int, Sym>> writers{};
};

struct Plan {
  std::map<int, Split> splits;
  std::map<Container, Operand> operands;
  /// A split had to be given up.
  bool hindered = false;
};

Plan plan_of(const Statement& statement, const Divisions& divisions, int mesh_axes,
             const Facts& facts, bool strict);

/// The splits that its arrays suggest along one mesh axis, the best first.
std::vector<Split> candidates(const Statement& statement, const Divisions& divisions, int m);

/// Along how many axes an access moves.
int breadth_of(const Access& access);

}  // namespace triode::distribute

// The points of a statement that fall to a rank, and the elements that those touch.

#pragma once

#include <triode/analysis/box.hpp>

#include "share.hpp"

namespace triode::distribute {

/// A region that is being written.
struct Draft {
  Span span;
  std::vector<Op> ops{};
  std::vector<Container> locals{};

  void add(Op::Variant what) { ops.emplace_back(std::move(what), span); }
  Container temporary(std::string name, DType dtype, Shape shape) {
    return locals.emplace_back(Container::temporary(std::move(name), dtype, std::move(shape)));
  }
  /// A symbol for it, unless it is simple. That keeps what is built on it small.
  Sym named(const std::string& name, const Sym& value);
  std::vector<Dim> named(std::vector<Dim> box);
  Region region() const { return Region(ops, locals); }
};

std::vector<Dim> dims_of(const Box& box);

/// Some of a rank's points. The interior and the two edges along each peeled axis make up all. A
/// core and the two rims along each axis make up the interior.
struct Part {
  enum class Kind : std::uint8_t { all, interior, edge, rim };

  Kind kind = Kind::all;
  int m = 0;
  Sym side = 0;
};

class Ranges {
 public:
  Ranges(const Statement& statement, const Plan& plan, const Shards& shards, const Sym& rank,
         const Facts& facts, const Core& core, Draft& out);

  /// The mesh axes along which some points reach beyond the rank's block.
  std::vector<int> peeled_axes() const;
  std::vector<int> split_axes() const;
  /// False for all but the owner of a fixed position.
  const Sym& has_points() const { return has_points_; }
  /// Whether a position along a mesh axis falls to this rank. Each falls to one.
  Sym takes(int m, const Sym& position) const;

  std::vector<Dim> dims(const Part& part, Draft& out) const;
  /// Along a periodic axis the box may reach outside the array, and then wraps around it.
  std::vector<Dim> touched(const Container& array, const Part& part, Draft& out) const;
  std::vector<Dim> written(const Container& array, const Part& part, Draft& out) const;
  /// A subscript in the coordinates of that box.
  Index unwrapped(const Container& array, Index element) const;

 private:
  /// In values of the dimension's index.
  struct Stretch {
    Interval all, interior, core{};
    bool peeled = false;
  };

  Stretch stretch(int m, Draft& out) const;
  void leave_out(const Core& core, Draft& out);
  Sym lead(int m) const;
  Box box_of(const Container& array, const std::vector<Dim>& dims, bool writes) const;

  const Statement& statement_;
  const Plan& plan_;
  const Shards& shards_;
  Sym rank_;
  const Facts& facts_;
  Sym has_points_ = 1;
  std::map<int, Stretch> stretches_;
};

}  // namespace triode::distribute

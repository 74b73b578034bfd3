// The tape: how the reverse sweep gets the values that the forward sweep had.
//
// The reverse sweep never restores the function's memory. It reads a value where it lies if nothing
// overwrites that afterwards. Otherwise it gets a placeholder, which belongs to the outermost
// region in which the value is already there. When that region is closed, the placeholder becomes
// either a recomputation or a copy. A copy has one more axis for each nest around it, or lies on a
// stack where the sizes depend on data.

#pragma once

#include <triode/analysis/box.hpp>

#include "context.hpp"
#include "overwrites.hpp"
#include "sweep.hpp"

namespace triode::gradients {

class Tape {
 public:
  /// Which side of the present operation a value is wanted from.
  enum class Moment : std::uint8_t { before, after };

  /// The iterations of a loop that the tape holds at one time.
  struct Block {
    Sym first;
    Sym length;
  };

  /// What has been asked of one container at one point.
  struct Need {
    Container original;
    Container placeholder;
    /// It holds the value from this position on, and is first wanted at `earliest`.
    int since;
    int earliest;
    /// The subscripts that are the same in all its uses.
    std::vector<std::optional<Sym>> fixed;
    Footprint uses;
  };

  /// A region that is being reversed.
  struct Frame {
    /// Absent for the outermost.
    std::optional<Op> owner;
    Region region;
    /// One for each position, and one for the end.
    std::vector<Facts> facts;
    int position = 0;
    std::optional<Block> block{};

    std::vector<Need> needs{};
    /// What runs before each position in the forward sweep, and what takes that off its stacks.
    std::map<int, Draft> saves{};
    std::multimap<int, std::pair<Container, Region>> pops{};
    /// In the outermost frame and a block's: what empties the stacks, and what goes to their tops.
    Draft reset{};
    Draft rewind{};

    /// What one execution of the region stores in arrays, and a guess at what it puts on stacks.
    Sym bytes = 0;
    Sym pushed = 0;
    /// A stack is used in it, so its iterations must run in order.
    bool is_in_order = false;
    /// The choices that have been made for its arrays, and for those of its branches.
    LoopPlan plan{};
  };

  /// `later` runs between the region and its reverse sweep.
  Tape(const Region& region, Region later, const Facts& facts, const Aliases& aliases, bool strict);

  /// From the outermost. A copy lets a caller try something and take it back.
  std::vector<Frame> frames;
  /// The copies and the stacks, which the region around the outermost must hold first.
  Draft storage;

  Frame& top() { return frames.back(); }
  const Facts& facts() const { return frames.back().facts[frames.back().position]; }
  bool is_in_unordered() const;
  double typical_work(const Op& op) const;
  /// A size in a typical call, for comparing costs.
  double typical(const Sym& size) const;

  void enter(const Op& owner, const Region& region, const Facts& facts);
  /// Gives the top frame's placeholders their meaning in `backward`, and returns the frame with its
  /// saves.
  Frame close(Sweep& backward);

  /// All of these are of the present operation of the top frame.
  bool is_in_place(const Access& use, Moment moment = Moment::before);
  Memlet recall(const Access& use, Moment moment = Moment::before);
  Expr recall(const Expr& expr);
  Window recall(const Window& window, Moment moment = Moment::before);
  /// Puts a value on the tape as it is, instead of what it reads.
  Expr keep(const std::string& name, const Expr& value);

 private:
  std::size_t owner_of(const Container& container) const;
  bool changes(const Frame& frame, int begin, int end, const Access& use);
  Need& need_for(Frame& frame, const Access& use, int moment);

  // tape_closing.cpp
  std::vector<int> recomputable_by(const Frame& frame, const Container& local, int until) const;
  bool is_better_forgotten(const Container& array, int until);
  double cost_of_recomputing(const Container& local, int until, int depth);
  bool should_recompute(const Need& need, const Sym& bytes);
  void recompute(const Need& need, Sweep& backward);
  void store(const Need& need, const Box& box, Sweep& backward);
  Memlet slot(const Container& like, int position, Shape shape, Shape limits);
  Container push(std::size_t level, int position, const Container& like, const Shape& shape);

  Region later_;
  Overwrites overwrites_;
  bool strict_;
};

/// A read of each element of a window.
Access reading(const Window& window);
/// The same use in code that may not reach it, so that its subscripts may be out of bounds.
Access perhaps(Access use);

}  // namespace triode::gradients

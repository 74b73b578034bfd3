// The audit holds maps and reductions to their promise that iterations do not meet.
//
// A shuffled order shows a broken promise only if it changes a value. A scratch variable that all
// iterations share does not, and yet it is a race on threads. The audit sees every access instead.

#pragma once

#include <map>
#include <vector>

#include <triode/ir/op.hpp>

namespace triode::interpreter {

class Audit {
 public:
  /// The schedule that asks for it.
  static constexpr auto schedule = "audited";

  /// An element. Addresses are used again once freed, so each allocation has a number too.
  using Cell = std::pair<std::uint64_t, const void*>;

  bool is_open() const { return !open_.empty(); }
  void enter(Nest::Kind kind) { open_.push_back({kind}); }
  void next_iteration() { ++open_.back().iteration; }
  void leave() { open_.pop_back(); }

  /// These throw Error if another iteration of an open nest has touched the cell in conflict.
  void read(const Cell& cell, const Memlet& element, const Span& where);
  void write(const Cell& cell, const Tasklet& tasklet, const Span& where);

 private:
  enum Mode : std::uint8_t { reads = 1, writes = 2, reduces = 4 };

  struct History {
    std::int64_t iteration = 0;
    int modes = 0;
    int earlier_modes = 0;  ///< Those of the iterations before.
    const Span* where = nullptr;
    const Span* earlier_where = nullptr;
    std::optional<Prim> reduction{};
  };

  struct Open {
    Nest::Kind kind;
    std::int64_t iteration = 0;
    std::map<Cell, History> cells{};
  };

  void record(const Cell& cell, Mode mode, std::optional<Prim> reduction, const Memlet& element,
              const Span& where);

  std::vector<Open> open_;
};

}  // namespace triode::interpreter

// One region's part of the reverse sweep, which is written from the last operation to the first.

#pragma once

#include "draft.hpp"

namespace triode::gradients {

struct Sweep : Draft {
  /// Puts `preparation` before the first operation that passes the test, and says if there is one.
  bool prepare(const Region& preparation, const std::function<bool(const Effects&)>& needs_it);
  bool prepare(const Region& preparation, const Container& container);
  bool touches(const Container& container) const;

  /// From here on, the container is to start from zero.
  void clear_lazily(const Container& container) { clears_.emplace_back(ops.size(), container); }
  /// Clears a container just before its next use from that position on, or makes that use an
  /// assignment. Returns false, having done nothing, if there is none.
  bool clear_before_use(const Container& container, std::size_t from = 0);
  /// Does that for the lazy ones. Nothing may have been inserted since they were asked for.
  void place_clears();

 private:
  std::vector<std::pair<std::size_t, Container>> clears_;
};

}  // namespace triode::gradients

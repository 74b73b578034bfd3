// Aliases: which containers may be the same memory under different names.
//
// Views share with their bases, arguments where the program says so, and carried containers with
// whatever reaches them. The last is found by induction over each loop, so two buffers that are
// swapped in every iteration are known to stay apart.

#pragma once

#include <set>
#include <utility>

#include <triode/ir/program.hpp>

namespace triode {

class Aliases {
 public:
  explicit Aliases(const Program& program);

  bool may_share(const Container& a, const Container& b) const;
  bool may_share(const FlatSet<Container>& a, const FlatSet<Container>& b) const;

 private:
  std::set<std::pair<Container, Container>> pairs_;
};

}  // namespace triode

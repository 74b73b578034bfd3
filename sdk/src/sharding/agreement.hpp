// Noticing that what the ranks should have in common differs between them.
//
// Each function is collective. It costs one small reduction, and throws ValueError on every rank.

#pragma once

#include <triode/plugin/backend.hpp>
#include <triode/support/cache.hpp>

namespace triode::sharding::detail {

/// For the calls of one program.
class Agreement {
 public:
  /// Checks that the ranks have the same program, and so the same constants in it.
  explicit Agreement(const Program& program);

  /// Checks every number and plain array whose value the program may read.
  void check(std::span<const Argument> arguments) const;

 private:
  void check_same_program() const;

  Program program_;
  Digest text_;
  std::vector<std::size_t> read_;
};

/// It looks at a sample, since the array may be a memory map of which each rank should read a part.
/// One value that is repeated passes, so that each rank may fill its own block.
void check_same_whole(const Tensor& whole);

}  // namespace triode::sharding::detail

// Phases: when the `auto` strategy tries a transformation.
//
// A plugin adds one by naming it between two others. It needs no registration, since a strategy
// learns of phases from the transformations that have them.
//
//   static constexpr Phase phase{"prefetch", Phase::schedule, Phase::finish};

#pragma once

#include <compare>
#include <stdexcept>
#include <string>
#include <string_view>

namespace triode {

class Phase {
 public:
  /// The name must outlive it. Phases between the same two are in the order of their names.
  constexpr Phase(std::string_view name, const Phase& after, const Phase& before)
      : Phase((after.position_ + before.position_) / 2, name) {
    if (after.position_ >= before.position_)
      throw std::invalid_argument("a phase must lie between an earlier one and a later one");
  }

  constexpr std::string_view name() const { return name_; }
  constexpr auto operator<=>(const Phase&) const = default;  // NOLINT(modernize-use-nullptr)

  /// Frees the library's sums from NumPy's order, for a GPU or ranks only.
  static const Phase regroup;
  /// Cuts what is too long into groups.
  static const Phase partition;
  /// Makes the program smaller. It also runs within each later phase.
  static const Phase simplify;
  /// Does away with temporaries. The phases between `simplify` and `schedule` repeat.
  static const Phase inline_;
  /// Frees iterations from their order.
  static const Phase parallelise;
  /// Replaces an idiom by a better way to compute it.
  static const Phase recognise;
  /// Joins nests.
  static const Phase fuse;
  /// Makes one rank's part of a sharded program.
  static const Phase distribute;
  /// Shapes nests for caches and threads.
  static const Phase schedule;
  /// Shapes them for registers, which makes them hard to analyse.
  static const Phase finish;
  /// Shapes them for a GPU instead. Only the strategy `auto.gpu` has this phase.
  static const Phase offload;
  /// Only when asked for. It comes after all others.
  static const Phase manual;

 private:
  constexpr Phase(double position, std::string_view name) : position_(position), name_(name) {}

  double position_;
  std::string_view name_;
};

inline constexpr Phase Phase::regroup{0, "regroup"};
inline constexpr Phase Phase::partition{1, "partition"};
inline constexpr Phase Phase::simplify{2, "simplify"};
inline constexpr Phase Phase::inline_{3, "inline"};
inline constexpr Phase Phase::parallelise{4, "parallelise"};
inline constexpr Phase Phase::recognise{5, "recognise"};
inline constexpr Phase Phase::fuse{6, "fuse"};
inline constexpr Phase Phase::distribute{7, "distribute"};
inline constexpr Phase Phase::schedule{8, "schedule"};
inline constexpr Phase Phase::finish{9, "finish"};
inline constexpr Phase Phase::offload{10, "offload"};
inline constexpr Phase Phase::manual{11, "manual"};

inline std::string to_string(const Phase& phase) { return std::string(phase.name()); }

}  // namespace triode

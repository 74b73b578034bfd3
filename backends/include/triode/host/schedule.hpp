// How a map or a reduce runs on the host. Steps write this into the nest's options, and the printer
// follows them as far as the nest allows, so no choice can change a strict program's bits.

#pragma once

#include <triode/analysis/aliases.hpp>

namespace triode::host {

/// An option that a nest lacks is zero.
struct Schedule {
  static constexpr int most_chunks = 64;
  static constexpr int most_lanes = 256;

  /// How many leading dimensions may be cut among threads: up to two, or one where there are
  /// totals.
  int threads = 0;
  /// Threads take pieces as they become free, instead of equal shares.
  int dynamic = 0;
  /// The most parts in which threads sum a reduce whose order is open.
  int chunks = 0;
  /// The last dimension is marked for the vectoriser.
  int vector = 0;
  /// The partial results that a vector keeps of each total: a power of two.
  int lanes = 0;
  /// The vectors that a map stores pass by the caches, if their array has at least so many MiB.
  int stream = 0;

  /// Throws Error for an option that it does not know.
  explicit Schedule(const Op& nest);
};

/// Whether a local is printed as a plain variable, which has no address that threads could share.
bool is_variable(const Container& local, const Region& owner);

/// A nest's reductions into variables that are defined outside it.
using Accumulators = std::map<Container, Prim>;

/// Nothing if the points cannot go to different threads or lanes: because they also meet in an
/// array, must keep their order, or assign a variable.
std::optional<Accumulators> accumulators_of(
    const Op& nest, const Program& program, const Aliases& aliases,
    const std::function<bool(const Container&)>& is_variable);

/// The most that Schedule::threads can be.
int divisible_dims(const Op& nest);

}  // namespace triode::host

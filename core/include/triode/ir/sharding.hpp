// Shardings: how an array is divided among the ranks of a job.
//
// The ranks form a mesh, in row-major order. An axis of the array is either whole on every rank, or
// cut into nearly equal blocks along one axis of the mesh. Along a mesh axis that cuts nothing, the
// ranks hold copies.

#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace triode {

struct Sharding {
  static constexpr int whole = -1;

  /// The number of ranks along each axis. Empty for an ordinary array.
  std::vector<int> mesh{};
  /// For each axis of the array, the axis of the mesh that cuts it, or `whole`.
  std::vector<int> axes{};

  explicit operator bool() const { return !mesh.empty(); }
  bool operator==(const Sharding&) const = default;

  int ranks() const { return stride(-1); }
  /// How far apart neighbours along an axis of the mesh are, in ranks.
  int stride(int mesh_axis) const;
  int coordinate(int rank, int mesh_axis) const {
    return rank / stride(mesh_axis) % mesh[mesh_axis];
  }
  /// The half-open range that a rank holds of an axis of this extent.
  std::pair<std::int64_t, std::int64_t> block(int axis, std::int64_t extent, int rank) const;
  std::vector<std::int64_t> shard_shape(std::vector<std::int64_t> shape, int rank) const;

  /// Throws Error unless it suits an array with so many axes.
  void check(int array_rank) const;
};

/// "mesh(2, 2) split(0, _)", as in the text form.
std::string to_string(const Sharding& sharding);

/// A distributed program is one rank's part. To the parameters that it had, the Distribute step
/// adds this symbol, and then an array for the rank's shard of each sharded one.
inline constexpr auto rank_parameter = "mesh.rank";

}  // namespace triode

// Giving each rank the box of a sharded array that it wants.

#pragma once

#include <triode/plugin/transport.hpp>

namespace triode::sharding::detail {

using Extents = std::vector<std::int64_t>;

/// What every rank holds and wants; see the library node "send".
class Boxes {
 public:
  /// `table` has four numbers for each rank and axis.
  Boxes(Sharding sharding, Extents table);

  struct Piece {
    int peer;
    /// Within this rank's shard if it goes out, and within its wanted box if it comes in.
    Extents start;
    Extents shape;
  };

  /// Both include what a rank gives itself.
  std::vector<Piece> outgoing(int rank) const { return pieces(rank, true); }
  std::vector<Piece> incoming(int rank) const { return pieces(rank, false); }

 private:
  std::vector<Piece> pieces(int rank, bool out) const;
  void add_pieces(int holder, int wanter, bool out, Piece& partial, std::vector<Piece>& all) const;
  const std::int64_t* row(int rank, std::size_t axis) const {
    return &table_[(rank * whole_.size() + axis) * 4];
  }

  Sharding sharding_;
  Extents table_;
  Extents whole_;
};

Tensor part_of(Tensor array, const Extents& start, Extents shape);

/// Copies out what is wanted of the shard and sends it. Returns what fills this rank's own box.
std::function<void(const Tensor&)> start_exchange(const Boxes& boxes, const Tensor& shard);

/// The numbers in "2 2".
std::vector<int> numbers_in(const std::string& text);

/// Makes the runtime's "mesh." routines work, and forgets any exchange that a failure left open.
void serve_collectives();

}  // namespace triode::sharding::detail

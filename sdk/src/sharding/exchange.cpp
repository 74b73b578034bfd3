#include "exchange.hpp"

#include <triode/support/integer.hpp>

#include "world.hpp"

namespace triode::sharding::detail {

Boxes::Boxes(Sharding sharding, Extents table)
    : sharding_(std::move(sharding)), table_(std::move(table)), whole_(sharding_.axes.size()) {
  sharding_.check(static_cast<int>(whole_.size()));
  if (table_.size() != sharding_.ranks() * whole_.size() * 4)
    fail("the boxes of an exchange do not suit its mesh");
  for (std::size_t axis = 0; axis < whole_.size(); ++axis)
    whole_[axis] = row(sharding_.ranks() - 1, axis)[1];
}

/// Where ranks hold copies, each deals with those that have its own position among the copies.
std::vector<Boxes::Piece> Boxes::pieces(int rank, bool out) const {
  std::vector<Piece> all;
  Piece partial{};
  for (partial.peer = 0; partial.peer < sharding_.ranks(); ++partial.peer) {
    bool is_partner = true;
    for (int m = 0; m < std::ssize(sharding_.mesh); ++m)
      is_partner &= std::ranges::count(sharding_.axes, m) > 0 ||
                    sharding_.coordinate(partial.peer, m) == sharding_.coordinate(rank, m);
    if (is_partner)
      add_pieces(out ? rank : partial.peer, out ? partial.peer : rank, out, partial, all);
  }
  return all;
}

void Boxes::add_pieces(int holder, int wanter, bool out, Piece& partial,
                       std::vector<Piece>& all) const {
  const std::size_t axis = partial.start.size();
  if (axis == whole_.size()) return all.push_back(partial);
  const std::int64_t* held = row(holder, axis);
  const std::int64_t* wanted = row(wanter, axis) + 2;
  const std::int64_t period = whole_[axis];
  if (period <= 0) return;
  for (std::int64_t lap = integer::floor_div(wanted[0], period) * period; lap < wanted[1];
       lap += period) {
    const std::int64_t begin = std::max(wanted[0], held[0] + lap);
    const std::int64_t end = std::min(wanted[1], held[1] + lap);
    if (begin >= end) continue;
    partial.start.push_back(begin - (out ? held[0] + lap : wanted[0]));
    partial.shape.push_back(end - begin);
    add_pieces(holder, wanter, out, partial, all);
    partial.start.pop_back();
    partial.shape.pop_back();
  }
}

Tensor part_of(Tensor array, const Extents& start, Extents shape) {
  for (int axis = 0; axis < array.rank(); ++axis)
    array.data = array.as<char>() + start[axis] * array.strides[axis] * size_of(array.dtype);
  return {array.dtype, array.data, std::move(shape), array.strides, array.owner, array.place};
}

std::function<void(const Tensor&)> start_exchange(const Boxes& boxes, const Tensor& shard) {
  Communicator& link = communicator(shard.place);
  std::vector<Communicator::Message> outgoing;
  std::vector<Tensor> own;
  for (const Boxes::Piece& piece : boxes.outgoing(rank())) {
    Tensor block = link.allocate(shard.dtype, piece.shape);
    link.copy(part_of(shard, piece.start, piece.shape), block);
    if (piece.peer == rank()) {
      own.push_back(std::move(block));
    } else {
      count_sent(block.size() * size_of(block.dtype));
      outgoing.push_back({piece.peer, std::move(block)});
    }
  }
  std::vector<Communicator::Message> incoming;
  std::vector<std::pair<Extents, Tensor>> arrivals;
  auto next = own.begin();
  for (const Boxes::Piece& piece : boxes.incoming(rank())) {
    if (piece.peer != rank())
      incoming.push_back({piece.peer, link.allocate(shard.dtype, piece.shape)});
    arrivals.emplace_back(piece.start, piece.peer == rank() ? *next++ : incoming.back().block);
  }
  return [&link, arrivals,
          wait = link.post(std::move(outgoing), std::move(incoming))](const Tensor& box) {
    wait();
    for (const auto& [start, block] : arrivals) link.copy(block, part_of(box, start, block.shape));
  };
}

}  // namespace triode::sharding::detail

// Cuts the range of a generated task among the threads. No cut changes a result.

#include <algorithm>
#include <bit>
#include <cstdint>

#include <triode/runtime.h>

#include "pairwise.hpp"

namespace {

using Int = triode_int;

/// A little work stays where its data is: with the threads if they have just had it, or else here.
bool is_worth_sharing(double grains) {
  return grains >= 4 || (grains >= 1 && triode_is_warm() != 0);
}

template <class Body>
void share(Int count, int even, const Body& body) {
  const auto thunk = [](const void* closure, Int begin, Int end) {
    (*static_cast<const Body*>(closure))(begin, end);
  };
  triode_parallel(count, even, thunk, &body);
}

/// Cuts fall on multiples of `step`, so that which elements a vector loop leaves to its scalar tail
/// does not depend on the number of threads.
struct Range {
  Int begin, end, step;

  Int pieces() const { return (end - begin + step - 1) / step; }
  Int cut(Int piece) const { return std::min(begin + piece * step, end); }
};

}  // namespace

void triode_share_map(triode_task* task, const void* operands, double grains, int even, Int begin,
                      Int end, Int step, Int inner_begin, Int inner_end, Int inner_step) {
  if (!is_worth_sharing(grains) || end <= begin)
    return task(operands, begin, end, inner_begin, inner_end);
  const Range outer{begin, end, step}, inner{inner_begin, inner_end, inner_step};
  // The first dimension may be just the components of a field, or a few rows for many threads.
  const Int enough = std::max(32, 8 * triode_threads());
  if (outer.pieces() >= std::min(enough, inner.pieces()))
    return share(outer.pieces(), even, [=](Int from, Int to) {
      task(operands, outer.cut(from), outer.cut(to), inner_begin, inner_end);
    });
  share(inner.pieces(), even,
        [=](Int from, Int to) { task(operands, begin, end, inner.cut(from), inner.cut(to)); });
}

Int triode_share_reduction(triode_task* task, const void* operands, double grains, int even,
                           Int begin, Int end, Int most, Int tree_lanes) {
  const Int length = end - begin;
  const Int wanted = std::min(static_cast<Int>(std::min(1.5 + grains / 2, double(most))),
                              tree_lanes > 0 ? length / 128 : length);
  if (wanted < 2) return task(operands, begin, end, 0, 0), 1;
  // Subtrees come in a power of two, with no leaf above them.
  const Int count = tree_lanes > 0 ? Int(std::bit_floor<std::uint64_t>(wanted)) : wanted & ~Int{1};
  const auto one = [=](Int chunk) {
    if (tree_lanes == 0)
      return task(operands, begin + length * chunk / count, begin + length * (chunk + 1) / count,
                  chunk, 0);
    Int from = begin, terms = length;
    for (Int side = count / 2; side > 0; side /= 2) {
      const Int first = triode::runtime::first_subtree(terms, tree_lanes);
      from += (chunk & side) != 0 ? first : 0;
      terms = (chunk & side) != 0 ? terms - first : first;
    }
    task(operands, from, from + terms, chunk, 0);
  };
  const auto some = [=](Int from, Int to) {
    for (Int chunk = from; chunk < to; ++chunk) one(chunk);
  };
  is_worth_sharing(grains) ? share(count, even, some) : some(0, count);
  return count;
}

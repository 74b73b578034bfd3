#include "memory_order.hpp"

#include <numeric>

namespace triode::numpy {
namespace {

/// How an operand moves along each axis of the result: the larger, the further. It is 0 for a
/// stride of zero, and absent for an axis of size 1.
using Pace = std::vector<std::optional<int>>;

bool is_row_major(const Array& array) { return std::ranges::is_sorted(array.order()); }

/// Asks only if the example has it so, which spares the usual call a requirement.
bool happens_to_be(Tracer& t, const Sym& value, int wanted) {
  return value == wanted || (t.example(value) == wanted && *t.decide(equal(value, wanted)));
}

Pace pace_of(Tracer& t, const Array& array, int rank) {
  const std::vector<Sym> strides =
      array.stored() ? array.strides() : std::vector<Sym>(array.rank(), 1);
  const bool empty = t.example(product(array.shape())) == 0;
  Pace pace(rank);
  int next = array.rank();
  for (const int axis : array.order()) {
    const int own = next--;
    if (!happens_to_be(t, array.shape()[axis], 1))
      pace[rank - array.rank() + axis] = !empty && happens_to_be(t, strides[axis], 0) ? 0 : own;
  }
  return pace;
}

/// A stable insertion sort. An axis passes another if all the operands that move along both have it
/// so, and stops at one if any has not.
template <class Passes>
Order sorted_axes(const Order& axes, const std::vector<Pace>& paces, const Passes& passes) {
  Order order;
  for (const int axis : axes) {
    std::size_t place = order.size();
    for (std::size_t k = order.size(); k-- > 0;) {
      std::optional<bool> verdict;
      for (const Pace& pace : paces)
        if (pace[axis] && pace[order[k]])
          verdict = verdict != false && passes(*pace[axis], *pace[order[k]]);
      if (verdict == false) break;
      if (verdict) place = k;
    }
    order.insert(order.begin() + place, axis);
  }
  return order;
}

Value order_function(Tracer& t, Args a) {
  std::vector<Array> operands;
  int rank = 0;
  for (const Value& operand : *a[0].items())
    rank = std::max(rank, operands.emplace_back(to_array(t, operand)).rank());
  const Order order = common_order(t, operands, rank);
  return Value::tuple(std::vector<Sym>(order.begin(), order.end()));
}

/// The array itself if it has that order, and otherwise a copy.
Value arranged(Tracer& t, Args a) {
  if (!a[0].as<Array>()) return a[0];
  const Array& array = *a[0].as<Array>();
  const Order order = to_axes(t, a[1], array.rank());
  const auto long_axes = [&](Order axes) {
    std::erase_if(axes, [&](int axis) { return array.shape()[axis] == 1; });
    return axes;
  };
  if (long_axes(order) == long_axes(array.order())) return array;
  return t.defer(array.dtype(), array.shape(), order,
                 [array](const Index& index) { return array.at(index); });
}

}  // namespace

Order row_major(std::size_t rank) {
  Order order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order column_major(std::size_t rank) {
  const Order order = row_major(rank);
  return {order.rbegin(), order.rend()};
}

Order order_among(const Order& order, const std::vector<int>& axes) {
  Order among;
  for (const int axis : order)
    if (const auto found = std::ranges::find(axes, axis); found != axes.end())
      among.push_back(static_cast<int>(found - axes.begin()));
  return among;
}

// An operand has no say about an axis along which it is broadcast.
Order common_order(Tracer& t, const std::vector<Array>& operands, int rank) {
  if (std::ranges::all_of(operands, is_row_major)) return row_major(rank);
  std::vector<Pace> paces;
  for (const Array& operand : operands)
    std::ranges::replace(paces.emplace_back(pace_of(t, operand, rank)), std::optional(0),
                         std::optional<int>());
  const Order fastest_first = sorted_axes(column_major(rank), paces, std::less());
  return {fastest_first.rbegin(), fastest_first.rend()};
}

Order joined_order(Tracer& t, const std::vector<Array>& parts) {
  const int rank = parts.front().rank();
  if (rank < 2) return row_major(rank);
  std::vector<Pace> paces;
  for (const Array& part : parts) paces.push_back(pace_of(t, part, rank));
  return sorted_axes(row_major(rank), paces, std::greater());
}

Order kept_order(Tracer& t, const Array& array) {
  if (array.rank() < 2 || !array.stored()) return array.order();
  Order order = array.order();
  const Pace pace = pace_of(t, array, array.rank());
  const auto still =
      std::stable_partition(order.begin(), order.end(), [&](int k) { return pace[k] != 0; });
  std::sort(still, order.end());
  return order;
}

// A view's stride is a sum of the source's, so the slowest axis that it moves along decides.
Order view_order(const Array& source, const Window& map) {
  const auto moves = [&](int axis) {
    std::vector<bool> along;
    for (const int own : source.order())
      along.push_back(map.memlet.index[own].uses(map.dims[axis].index));
    return along;
  };
  Order order = row_major(map.dims.size());
  std::ranges::stable_sort(order, std::greater(), moves);
  return order;
}

bool is_contiguous(Tracer& t, const Array& array, const Order& order) {
  const std::vector<Sym> wanted = Layout::dense(array.shape(), order).strides;
  const std::vector<Sym> actual = t.store(array).strides();
  for (int axis = 0; axis < array.rank(); ++axis)
    if (array.shape()[axis] != 1 && t.decide(equal(actual[axis], wanted[axis])) != true &&
        t.decide(array.shape()[axis] <= 1) != true)
      return false;
  return true;
}

bool is_fortran(Tracer& t, const Array& array) {
  return !is_row_major(array) && is_contiguous(t, array, column_major(array.rank())) &&
         !is_contiguous(t, array, row_major(array.rank()));
}

void define_memory_order(Table& table) {
  table["_order"] = Native{"*operands", order_function};
  table["_arranged"] = Native{"a, order=None", arranged};
  table["_is_fortran"] =
      Native{"a", [](Tracer& t, Args a) {
               return Value::boolean(Sym::truth(is_fortran(t, to_array(t, a[0]))));
             }};
  table["_is_row_major"] =
      Native{"a", [](Tracer& t, Args a) {
               const Array array = to_array(t, a[0]);
               return Value::boolean(Sym::truth(is_contiguous(t, array, row_major(array.rank()))));
             }};
}

}  // namespace triode::numpy

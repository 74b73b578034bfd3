// Making sharded arrays, and moving them about.

#include <atomic>

#include "agreement.hpp"
#include "exchange.hpp"
#include "world.hpp"

namespace triode::sharding {
namespace {

using detail::Extents;
using detail::raise;

std::atomic<std::int64_t> created;

/// `wanted` gives the range of an axis that a rank's `target` has.
template <class Wanted>
void fill(const Tensor& target, const Tensor& array, const Wanted& wanted) {
  if (!array.sharding) raise("TypeError", "this array is not sharded");
  Extents table;
  for (int peer = 0; peer < size(); ++peer) {
    for (int axis = 0; axis < array.rank(); ++axis) {
      const auto held = array.sharding.block(axis, array.whole[axis], peer);
      const auto asked = wanted(axis, peer);
      table.insert(table.end(), {held.first, held.second, asked.first, asked.second});
    }
  }
  detail::start_exchange({array.sharding, std::move(table)}, array)(target);
}

int checked_axis(const Extents& shape, int axis) {
  const int count = static_cast<int>(shape.size());
  if (axis < -count || axis >= count)
    raise("ValueError", format("shape ({}) has no axis {} to shard", join(shape), axis));
  return axis < 0 ? axis + count : axis;
}

}  // namespace

Sharding NamedSharding::of_rank(int axes) const {
  if (mesh.axis_names.size() != mesh.shape.size())
    raise("ValueError", "a mesh has one name for each axis");
  if (std::ssize(spec) > axes)
    raise("ValueError",
          format("the spec has {} entries, and the array has {} axes", spec.size(), axes));
  Sharding result{mesh.shape, std::vector(axes, Sharding::whole)};
  for (std::size_t axis = 0; axis < spec.size(); ++axis) {
    if (spec[axis].empty()) continue;
    const auto found = std::ranges::find(mesh.axis_names, spec[axis]);
    if (found == mesh.axis_names.end())
      raise("ValueError",
            format("the mesh has no axis '{}'; it has {}", spec[axis], join(mesh.axis_names)));
    result.axes[axis] = static_cast<int>(found - mesh.axis_names.begin());
  }
  result.check(axes);
  return result;
}

Tensor empty(DType dtype, Extents shape, const Sharding& sharding, const std::string& place) {
  if (shape.empty()) raise("ValueError", "an array with no axes cannot be sharded");
  if (std::ranges::min(shape) < 0) raise("ValueError", "negative dimensions are not allowed");
  sharding.check(static_cast<int>(shape.size()));
  detail::check_mesh(sharding.mesh);
  Tensor array = detail::communicator(place).allocate(dtype, sharding.shard_shape(shape, rank()));
  array.sharding = sharding;
  array.whole = std::move(shape);
  return array;
}

Tensor shard(const Tensor& whole, const Sharding& sharding, const std::string& place) {
  Tensor array = empty(whole.dtype, whole.shape, sharding, place);
  detail::check_same_whole(whole);
  Extents start;
  for (int axis = 0; axis < whole.rank(); ++axis)
    start.push_back(sharding.block(axis, whole.shape[axis], rank()).first);
  detail::communicator(place).copy(detail::part_of(whole, start, array.shape), array);
  return array;
}

Tensor reshard(const Tensor& array, const Sharding& sharding) {
  Tensor result = empty(array.dtype, array.whole, sharding, array.place);
  fill(result, array,
       [&](int axis, int peer) { return sharding.block(axis, array.whole[axis], peer); });
  return result;
}

Tensor gather(const Tensor& array, Extents begin, Extents end) {
  if (end.empty()) end = array.whole;
  begin.resize(end.size());
  Extents shape;
  for (std::size_t axis = 0; axis < array.whole.size(); ++axis) {
    if (begin.at(axis) < 0 || end[axis] < begin[axis] || end[axis] > array.whole[axis])
      raise("IndexError", format("the box reaches outside axis {} of the array", axis));
    shape.push_back(end[axis] - begin[axis]);
  }
  Tensor result = Tensor::zeros(array.dtype, shape);
  fill(result, array, [&](int axis, int) { return std::pair(begin[axis], end[axis]); });
  return result;
}

NamedSharding get_named_sharding_from_shape(const Extents& shape, int sharding_axis) {
  PartitionSpec spec(shape.size());
  spec[checked_axis(shape, sharding_axis)] = "shard";
  return {{{size()}, {"shard"}}, spec};
}

Tensor create_named_sharded_matrix(const Extents& shape, const Scalar& value, int sharding_axis,
                                   DType dtype, const std::string& backend, bool uneven) {
  if (backend != "cpu" && backend != "gpu")
    raise("ValueError",
          format("Triode has no backend '{}' for shards; use 'cpu' or 'gpu'", backend));
  int axis = checked_axis(shape, sharding_axis);
  const auto longer = std::ranges::find_if(shape, [](std::int64_t extent) { return extent > 1; });
  if (shape[axis] == 1 && longer != shape.end()) axis = static_cast<int>(longer - shape.begin());
  if (!uneven && shape[axis] % size() != 0)
    raise(
        "ValueError",
        format(
            "axis {} has {} elements, which {} devices do not divide; pad it, or pass uneven=True",
            axis, shape[axis], size()));
  const Tensor one = Tensor::of(value.cast(dtype));
  Tensor array =
      shard({dtype, one.data, shape, Extents(shape.size())},
            get_named_sharding_from_shape(shape, axis).of_rank(static_cast<int>(shape.size())),
            backend == "gpu" ? "device" : "");
  created += array.outline().size() * size_of(dtype);
  return array;
}

std::int64_t created_bytes() { return created; }

std::string pretty_print_sharding(const NamedSharding& sharding) {
  std::vector<std::string> sides;
  for (std::size_t m = 0; m < sharding.mesh.shape.size(); ++m)
    sides.push_back(format("{}={}", sharding.mesh.axis_names.at(m), sharding.mesh.shape[m]));
  const auto entry = [](const std::string& name) {
    return name.empty() ? "None" : "'" + name + "'";
  };
  return format("NamedSharding(Mesh({}), PartitionSpec({}))", join(sides),
                join(sharding.spec, ", ", entry));
}

}  // namespace triode::sharding

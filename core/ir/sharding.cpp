#include <triode/ir/sharding.hpp>

#include <algorithm>

#include <triode/ir/program.hpp>

namespace triode {

int Sharding::stride(int mesh_axis) const {
  int count = 1;
  for (std::size_t k = mesh_axis + 1; k < mesh.size(); ++k) count *= mesh[k];
  return count;
}

std::pair<std::int64_t, std::int64_t> Sharding::block(int axis, std::int64_t extent,
                                                      int rank) const {
  if (axes[axis] == whole) return {0, extent};
  const int position = coordinate(rank, axes[axis]);
  return {position * extent / mesh[axes[axis]], (position + 1) * extent / mesh[axes[axis]]};
}

std::vector<std::int64_t> Sharding::shard_shape(std::vector<std::int64_t> shape, int rank) const {
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto [begin, end] = block(axis, shape[axis], rank);
    shape[axis] = end - begin;
  }
  return shape;
}

void Sharding::check(int array_rank) const {
  constexpr std::int64_t most_ranks = 1 << 20;
  std::int64_t count = mesh.empty() ? 0 : 1;
  for (const int side : mesh) count = std::clamp<std::int64_t>(count * side, 0, most_ranks + 1);
  if (count < 1 || count > most_ranks)
    fail("a mesh has from 1 to {} ranks, so it cannot have the shape ({})", most_ranks, join(mesh));
  if (std::ssize(axes) != array_rank)
    fail("the sharding is for {} axes, and the array has {}", axes.size(), array_rank);
  for (const int axis : axes) {
    if (axis < whole || axis >= std::ssize(mesh)) fail("the mesh has no axis {}", axis);
    if (axis != whole && std::ranges::count(axes, axis) > 1)
      fail("axis {} of the mesh cannot cut two axes of one array", axis);
  }
}

std::string to_string(const Sharding& sharding) {
  const auto name = [](int axis) { return axis == Sharding::whole ? "_" : text_of(axis); };
  return format("mesh({}) split({})", join(sharding.mesh), join(sharding.axes, ", ", name));
}

std::vector<int> mesh_of(const Program& program) {
  const Container* first = nullptr;
  for (const Parameter& parameter : program.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr || !array->sharding()) continue;
    if (first == nullptr) first = array;
    if (array->sharding().mesh != first->sharding().mesh)
      fail("'{}' lies on a mesh of ({}) and '{}' on one of ({}); reshard one of them", *first,
           join(first->sharding().mesh), *array, join(array->sharding().mesh));
  }
  return first == nullptr ? std::vector<int>() : first->sharding().mesh;
}

bool is_distributed(const Program& program) {
  return std::ranges::count(program.parameters, rank_parameter, name_of) > 0;
}

}  // namespace triode

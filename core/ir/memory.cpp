#include <triode/ir/memory.hpp>

namespace triode {

MemoryRange memory_of(const Tensor& tensor) {
  if (tensor.size() == 0) return {};
  const std::int64_t width = size_of(tensor.dtype);
  const auto first = reinterpret_cast<std::intptr_t>(tensor.data);
  MemoryRange range{first, first + width};
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const std::int64_t reach = (tensor.shape[axis] - 1) * tensor.strides[axis] * width;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

void* element_at(const Tensor& tensor, std::int64_t position) {
  std::int64_t offset = 0;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    offset += position % tensor.shape[axis] * tensor.strides[axis];
    position /= tensor.shape[axis];
  }
  return tensor.as<char>() + offset * size_of(tensor.dtype);
}

}  // namespace triode

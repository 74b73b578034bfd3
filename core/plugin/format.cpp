#include <triode/plugin/format.hpp>

namespace triode {
namespace {

/// The first byte, and the one after the last.
std::pair<std::intptr_t, std::intptr_t> bounds(const Tensor& tensor) {
  const std::int64_t width = size_of(tensor.dtype);
  auto low = reinterpret_cast<std::intptr_t>(tensor.data);
  auto high = low + width;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const std::int64_t reach = (tensor.shape[axis] - 1) * tensor.strides[axis] * width;
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

}  // namespace

bool may_overlap(const Tensor& a, const Tensor& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  return bounds(a).first < bounds(b).second && bounds(b).first < bounds(a).second;
}

Specialisation Format::read(const ReadRequest& request, const Registry&) const {
  fail("'{}' is in a format that can be written but not read", request.path);
}

std::string Format::write(const Program&) const { fail("this format can be read but not written"); }

}  // namespace triode

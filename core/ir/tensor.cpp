#include <triode/ir/tensor.hpp>

#include <cstdlib>
#include <cstring>
#include <new>

#include <triode/support/diagnostic.hpp>

namespace triode {
namespace {

void gather(const Tensor& from, int axis, const char* source, char*& target) {
  const std::int64_t width = size_of(from.dtype);
  const bool row = axis + 1 == from.rank() && from.strides[axis] == 1;
  if (row || axis == from.rank()) {
    const std::int64_t bytes = width * (row ? from.shape[axis] : 1);
    std::memcpy(target, source, bytes);
    target += bytes;
    return;
  }
  for (std::int64_t k = 0; k < from.shape[axis]; ++k)
    gather(from, axis + 1, source + k * from.strides[axis] * width, target);
}

}  // namespace

Tensor Tensor::zeros(DType dtype, std::vector<std::int64_t> shape) {
  Tensor tensor{.dtype = dtype, .shape = std::move(shape)};
  tensor.strides.resize(tensor.shape.size());
  std::int64_t count = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    tensor.strides[axis] = count;
    if (__builtin_mul_overflow(count, tensor.shape[axis], &count)) throw std::bad_alloc();
  }
  tensor.data = std::calloc(count == 0 ? 1 : count, size_of(dtype));
  if (tensor.data == nullptr) throw std::bad_alloc();
  tensor.owner = std::shared_ptr<void>(tensor.data, std::free);
  return tensor;
}

std::int64_t Tensor::size() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

Tensor Tensor::clone() const {
  if (!place.empty()) fail("this array lies in {} memory, which the host cannot read", place);
  Tensor copy = zeros(dtype, shape);
  char* target = copy.as<char>();
  if (size() > 0) gather(*this, 0, as<const char>(), target);
  return copy;
}

}  // namespace triode

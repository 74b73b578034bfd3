#include <triode/ir/tensor.hpp>

#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <new>

#include <triode/ir/memory.hpp>
#include <triode/support/diagnostic.hpp>

namespace triode {
namespace {

template <int width>
void copy_from(int axis, const Tensor& from, const char* source, const Tensor& to, char* target) {
  const std::int64_t count = axis < from.rank() ? from.shape[axis] : 1;
  if (axis + 1 >= from.rank() &&
      (count == 1 || (from.strides[axis] == 1 && to.strides[axis] == 1))) {
    std::memcpy(target, source, count * width);
    return;
  }
  const std::int64_t source_step = from.strides[axis] * width;
  const std::int64_t target_step = to.strides[axis] * width;
  for (std::int64_t k = 0; k < count; ++k, source += source_step, target += target_step) {
    if (axis + 1 == from.rank()) {
      std::memcpy(target, source, width);
    } else {
      copy_from<width>(axis + 1, from, source, to, target);
    }
  }
}

}  // namespace

Tensor Tensor::zeros(DType dtype, std::vector<std::int64_t> shape) {
  Tensor tensor{.dtype = dtype, .shape = std::move(shape)};
  tensor.strides = row_major_strides(tensor.shape);
  const std::int64_t count = tensor.size();
  tensor.data = std::calloc(count == 0 ? 1 : count, size_of(dtype));
  if (tensor.data == nullptr) throw std::bad_alloc();
  tensor.owner = std::shared_ptr<void>(tensor.data, std::free);
  return tensor;
}

Tensor Tensor::of(const Scalar& value) {
  Tensor tensor = zeros(value.dtype, {});
  value.store(tensor.data);
  return tensor;
}

std::vector<std::int64_t> Tensor::row_major_strides(const std::vector<std::int64_t>& shape) {
  std::vector<std::int64_t> strides(shape.size());
  std::int64_t count = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = count;
    if (__builtin_mul_overflow(count, shape[axis], &count)) throw std::bad_alloc();
  }
  return strides;
}

Tensor Tensor::outline() const {
  return sharding ? Tensor{dtype, nullptr, whole, row_major_strides(whole), {}, place} : *this;
}

std::int64_t Tensor::size() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

Tensor Tensor::clone() const {
  if (!place.empty()) fail("this array lies in {} memory, which the host cannot read", place);
  Tensor copy = zeros(dtype, shape);
  copy.sharding = sharding;
  copy.whole = whole;
  copy_elements(*this, copy);
  return copy;
}

void copy_elements(const Tensor& from, const Tensor& to) {
  constexpr std::array by_width{copy_from<1>, copy_from<2>, copy_from<4>, copy_from<8>,
                                copy_from<16>};
  const int which = std::countr_zero(static_cast<unsigned>(size_of(from.dtype)));
  if (from.size() > 0) by_width.at(which)(0, from, from.as<char>(), to, to.as<char>());
}

}  // namespace triode

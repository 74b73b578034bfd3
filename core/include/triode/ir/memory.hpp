// Where in memory a tensor lies.

#pragma once

#include <triode/ir/tensor.hpp>

namespace triode {

/// A half-open range of addresses.
struct MemoryRange {
  std::intptr_t begin = 0;
  std::intptr_t end = 0;

  bool meets(const MemoryRange& other) const { return begin < other.end && other.begin < end; }
  bool holds(const void* address, int bytes) const {
    const auto first = reinterpret_cast<std::intptr_t>(address);
    return begin <= first && first + bytes <= end;
  }
};

/// From the lowest byte of any element to just past the highest; zeros if there is no element.
MemoryRange memory_of(const Tensor& tensor);

/// Between arrays on the host of one type and shape, with any strides.
void copy_elements(const Tensor& from, const Tensor& to);

/// The element at a row-major position.
void* element_at(const Tensor& tensor, std::int64_t position);

}  // namespace triode

// The routines that call NVIDIA's libraries. Each takes its library node's inputs and then its
// outputs, with any strides, and queues its work on the default stream.

#pragma once

#include <library_types.h>

#include <triode/cuda_array.hpp>

namespace triode::cuda::detail {

using Operands = std::span<const Array>;

/// Matrices, or stacks of them along one leading axis.
void matmul(Operands operands);
/// Returns false if there is no factorisation of that name.
bool factorise(std::string_view name, std::string_view triangle, Operands operands);
void fft(bool inverse, Operands operands);

inline cudaDataType library_type(DType dtype) {
  if (is_complex(dtype)) return dtype == DType::c64 ? CUDA_C_32F : CUDA_C_64F;
  return dtype == DType::f32 ? CUDA_R_32F : CUDA_R_64F;
}

/// The libraries load complex numbers whole, which NumPy's alignment does not allow for.
inline bool is_aligned(const Array& array, int bytes) {
  return reinterpret_cast<std::uintptr_t>(array.data) % bytes == 0;
}

}  // namespace triode::cuda::detail

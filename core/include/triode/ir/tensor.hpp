// Tensors: arrays in memory, as programs take and return them.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <triode/ir/dtype.hpp>

namespace triode {

/// A strided window on memory. Copies share the elements.
struct Tensor {
  DType dtype = DType::f64;
  void* data = nullptr;
  std::vector<std::int64_t> shape{};
  std::vector<std::int64_t> strides{};  ///< In elements.
  std::shared_ptr<void> owner{};        ///< Keeps `data` alive; null when it is borrowed.
  /// As a Container's. Only the backend that knows a place may read elements there.
  std::string place{};

  /// Row-major and filled with zeros.
  static Tensor zeros(DType dtype, std::vector<std::int64_t> shape);

  int rank() const { return static_cast<int>(shape.size()); }
  std::int64_t size() const;

  /// A row-major copy.
  Tensor clone() const;

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
};

}  // namespace triode

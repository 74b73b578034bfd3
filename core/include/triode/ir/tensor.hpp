// Tensors: arrays in memory, as programs take and return them.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <triode/ir/prim.hpp>
#include <triode/ir/sharding.hpp>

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
  /// With a sharding, all the above is this rank's shard, row-major, of an array of shape `whole`.
  Sharding sharding{};
  std::vector<std::int64_t> whole{};

  /// Row-major and filled with zeros.
  static Tensor zeros(DType dtype, std::vector<std::int64_t> shape);
  /// Of rank 0.
  static Tensor of(const Scalar& value);

  static std::vector<std::int64_t> row_major_strides(const std::vector<std::int64_t>& shape);

  int rank() const { return static_cast<int>(shape.size()); }
  std::int64_t size() const;

  /// The whole of a sharded array, as a program sees it: row-major, and with no data. Any other
  /// array is its own outline.
  Tensor outline() const;

  /// A row-major copy.
  Tensor clone() const;

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
};

}  // namespace triode

// Arrays on the device, with NumPy's types, broadcasting and results.
//
// An operation is queued on the default stream. Its kernel is compiled when first needed, and kept
// in the shared cache.

#pragma once

#include <triode/cuda.hpp>

#pragma GCC visibility push(default)
namespace triode::cuda {

/// A tensor whose place is the device. It can be the argument of a kernel or of a compiled program.
struct Array : Tensor {
  static constexpr auto memory = "device";

  /// Throws Error if it lies elsewhere, or holds f16.
  explicit Array(Tensor tensor);
};

/// Uninitialised. `order` lists the axes from slowest to fastest, and is row-major by default.
Array empty(DType dtype, std::vector<std::int64_t> shape, std::vector<int> order = {});

/// Dense copies, whose axes lie in the same order as the original's.
Array to_device(const Tensor& host);
Tensor to_host(const Array& array);

/// Copies elements between the host and the device, either way and with any strides. Types and
/// shapes must be equal. With a stream, dense arrays in one order are only queued; see copy().
void transfer(const Tensor& from, const Tensor& to, const std::optional<Stream>& stream = {});

/// An array or a number. C++ numbers adapt to an array's type, as Python's do.
struct Operand {
  Operand(const Array& given) : array(given), dtype(given.dtype) {}
  Operand(const Scalar& given, bool adapts) : number(given), dtype(given.dtype), weak(adapts) {}
  Operand(double given) : Operand(Scalar::of(given), true) {}
  Operand(std::int64_t given) : Operand(Scalar::of(given), true) {}
  Operand(int given) : Operand(std::int64_t{given}) {}

  std::optional<Array> array{};
  Scalar number{};
  DType dtype;
  bool weak = false;
};

/// A primitive of prim.hpp on each element, as the NumPy function of that meaning. It goes into
/// `out` if that is given, which may overlap an operand.
Array apply(Prim prim, const std::vector<Operand>& operands, const std::optional<Array>& out = {});

/// Broadcasts and converts, as `target[...] = source` does.
void assign(const Array& target, const Operand& source);

/// Each gives an array of rank 0. min() and max() keep NaN, and dot() takes two vectors.
Array sum(const Array& array);
Array min(const Array& array);
Array max(const Array& array);
Array dot(const Array& a, const Array& b);

inline Array operator+(const Operand& a, const Operand& b) { return apply(Prim::add, {a, b}); }
inline Array operator-(const Operand& a, const Operand& b) { return apply(Prim::sub, {a, b}); }
inline Array operator*(const Operand& a, const Operand& b) { return apply(Prim::mul, {a, b}); }
inline Array operator/(const Operand& a, const Operand& b) { return apply(Prim::div, {a, b}); }
inline Array operator-(const Array& a) { return apply(Prim::neg, {a}); }
inline Array maximum(const Operand& a, const Operand& b) { return apply(Prim::max, {a, b}); }
inline Array minimum(const Operand& a, const Operand& b) { return apply(Prim::min, {a, b}); }

/// Throws Error unless the address is one that this process's device can use.
void check_reachable(const void* address);

}  // namespace triode::cuda
#pragma GCC visibility pop

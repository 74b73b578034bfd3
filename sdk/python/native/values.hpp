// Python's numbers and NumPy's arrays, as Triode sees them.

#pragma once

#include "python.hpp"

#include <optional>

#include <triode/ir/prim.hpp>
#include <triode/ir/tensor.hpp>

namespace triode::python {

inline PyArrayObject* as_array(PyObject* object) {
  return reinterpret_cast<PyArrayObject*>(object);
}

/// Nothing for a type that Triode lacks, or for a foreign byte order.
std::optional<DType> dtype_of(const PyArray_Descr* descriptor);
bool has_dtype(PyArrayObject* array, DType dtype);
PyArray_Descr* descriptor_of(DType dtype);

struct Number {
  Scalar value;
  bool python = true;
  /// An int beyond 64 bits. `value` is the nearest one within them.
  bool overflows = false;

  /// Throws OverflowError if need be.
  const Scalar& exact() const;
};

/// Nothing unless it is a bool, an int, a float, a complex or a NumPy scalar of a known type.
std::optional<Number> number_of(PyObject* object);

/// The items of a list as an array, if they are numbers of this very type that fit; otherwise null.
Ref as_numbers(PyObject* list, PyObject* type);

/// Whether the elements are aligned and the strides are whole numbers of them.
bool is_addressable(PyArrayObject* array);

/// Empty if kernels can work on the array in place; otherwise what it is and what to do about it.
std::string array_problem(PyObject* array, bool may_be_subclass = false);

/// Borrows the elements of an array that has no problem.
Tensor tensor_of(PyObject* array);

/// The bytes from an array's lowest element to its highest.
struct ByteRange {
  const char* begin = nullptr;
  const char* end = nullptr;

  bool meets(const ByteRange& other) const { return begin < other.end && other.begin < end; }
  bool contains(const ByteRange& other) const { return begin <= other.begin && other.end <= end; }
};

/// An empty array's is null, so that it meets nothing.
ByteRange bytes_of(PyArrayObject* array);

}  // namespace triode::python

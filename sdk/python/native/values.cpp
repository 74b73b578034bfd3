#include "values.hpp"

#include <array>
#include <limits>

#include <triode/support/diagnostic.hpp>

#include "device.hpp"
#include "shards.hpp"

namespace triode::python {
namespace {

constexpr std::array<int, dtype_count> type_numbers{
    NPY_BOOL,   NPY_INT8,   NPY_INT16,   NPY_INT32,   NPY_INT64,     NPY_UINT8,      NPY_UINT16,
    NPY_UINT32, NPY_UINT64, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128, NPY_FLOAT16};

Number python_int(PyObject* object) {
  using Limits = std::numeric_limits<std::int64_t>;
  int overflow = 0;
  std::int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow != 0) value = overflow > 0 ? Limits::max() : Limits::min();
  return {.value = Scalar::of(value), .overflows = overflow != 0};
}

std::optional<Number> numpy_scalar(PyObject* object) {
  PyArray_Descr* descriptor = PyArray_DescrFromScalar(object);
  const Ref held = Ref::own(reinterpret_cast<PyObject*>(descriptor));
  const std::optional<DType> dtype = dtype_of(descriptor);
  if (!dtype) return {};
  std::array<double, 2> bytes{};
  PyArray_ScalarAsCtype(object, bytes.data());
  return Number{.value = Scalar::load(*dtype, bytes.data()), .python = false};
}

/// Other subclasses, such as matrices and masked arrays, change what the operators mean.
bool behaves_as_ndarray(PyObject* array) {
  if (PyArray_CheckExact(array) || is_device_window(array) || is_shard(array)) return true;
  const Ref numpy = Ref::own(PyImport_ImportModule("numpy"));
  const Ref memmap = Ref::own(PyObject_GetAttrString(numpy.get(), "memmap"));
  return reinterpret_cast<PyObject*>(Py_TYPE(array)) == memmap.get();
}

}  // namespace

std::optional<DType> dtype_of(const PyArray_Descr* descriptor) {
  if (!PyArray_ISNBO(descriptor->byteorder)) return {};
  // NumPy tells `long long` from a `long` of the same width.
  if (descriptor->type_num == NPY_LONGLONG) return DType::i64;
  if (descriptor->type_num == NPY_ULONGLONG) return DType::u64;
  for (int k = dtype_count - 1; k >= 0; --k)
    if (type_numbers[k] == descriptor->type_num) return static_cast<DType>(k);
  return {};
}

bool has_dtype(PyArrayObject* array, DType dtype) {
  const PyArray_Descr* descriptor = PyArray_DESCR(array);
  return descriptor->type_num == type_numbers[static_cast<int>(dtype)]
             ? PyArray_ISNBO(descriptor->byteorder)
             : dtype_of(descriptor) == dtype;
}

PyArray_Descr* descriptor_of(DType dtype) {
  return PyArray_DescrFromType(type_numbers[static_cast<int>(dtype)]);
}

const Scalar& Number::exact() const {
  if (overflows) throw Error("OverflowError", {{}, "Python int too large to convert to int64"});
  return value;
}

std::optional<Number> number_of(PyObject* object) {
  if (PyFloat_CheckExact(object)) return Number{Scalar::of(PyFloat_AS_DOUBLE(object))};
  if (PyLong_CheckExact(object)) return python_int(object);
  if (PyBool_Check(object)) return Number{Scalar::of(object == Py_True)};
  if (PyComplex_CheckExact(object))
    return Number{{DType::c128, 0, PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)}};
  return PyArray_IsScalar(object, Generic) ? numpy_scalar(object) : std::nullopt;
}

Ref as_numbers(PyObject* list, PyObject* type) {
  const std::span items = items_of(list);
  auto count = static_cast<npy_intp>(items.size());
  Ref array = Ref::own(PyArray_SimpleNewFromDescr(1, &count, PyArray_DescrFromTypeObject(type)));
  char* next = PyArray_BYTES(as_array(array.get()));
  for (PyObject* item : items) {
    if (reinterpret_cast<PyObject*>(Py_TYPE(item)) != type) return {};
    const std::optional<Number> number = number_of(item);
    if (number->overflows) return {};
    number->value.store(next);
    next += size_of(number->value.dtype);
  }
  return array;
}

bool is_addressable(PyArrayObject* array) {
  if (!PyArray_ISALIGNED(array)) return false;
  if (PyArray_ISONESEGMENT(array)) return true;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis)
    if (PyArray_DIM(array, axis) > 1 && PyArray_STRIDE(array, axis) % PyArray_ITEMSIZE(array) != 0)
      return false;
  return true;
}

std::string array_problem(PyObject* array, bool may_be_subclass) {
  if (!may_be_subclass && !behaves_as_ndarray(array))
    return format("a {}, which is not a plain array (numpy.asarray gives one)",
                  Py_TYPE(array)->tp_name);
  PyArray_Descr* descriptor = PyArray_DESCR(as_array(array));
  if (!PyArray_ISNBO(descriptor->byteorder))
    return "an array in non-native byte order (convert it with astype)";
  if (!dtype_of(descriptor)) {
    const Ref name = Ref::own(PyObject_Str(reinterpret_cast<PyObject*>(descriptor)));
    return format("an array of {}", to_text(name.get()));
  }
  if (!is_addressable(as_array(array)))
    return "an array whose elements are not aligned (pass a copy)";
  return "";
}

Tensor tensor_of(PyObject* object) {
  PyArrayObject* array = as_array(object);
  Tensor tensor{.dtype = *dtype_of(PyArray_DESCR(array)), .data = PyArray_DATA(array)};
  if (is_device_window(object)) tensor.place = device_place;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    tensor.shape.push_back(PyArray_DIM(array, axis));
    tensor.strides.push_back(PyArray_STRIDE(array, axis) / PyArray_ITEMSIZE(array));
  }
  if (is_shard(object)) describe_shard(object, tensor);
  return tensor;
}

ByteRange bytes_of(PyArrayObject* array) {
  ByteRange range{PyArray_BYTES(array), PyArray_BYTES(array) + PyArray_ITEMSIZE(array)};
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_DIM(array, axis) == 0) return {};
    const npy_intp reach = (PyArray_DIM(array, axis) - 1) * PyArray_STRIDE(array, axis);
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

}  // namespace triode::python

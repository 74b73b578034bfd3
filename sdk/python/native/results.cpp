#include "results.hpp"

#include <algorithm>
#include <array>

#include "device.hpp"
#include "methods.hpp"
#include "shards.hpp"
#include "values.hpp"

namespace triode::python {
namespace {

/// The base of an array whose memory is Triode's. A capsule would need a second allocation.
struct StorageObject {
  PyObject base;
  std::shared_ptr<void> owner;
};

Ref storage_object(std::shared_ptr<void> owner) {
  static PyTypeObject* const type = [] {
    const auto destroy = +[](PyObject* self) {
      PyTypeObject* own = Py_TYPE(self);
      std::destroy_at(&reinterpret_cast<StorageObject*>(self)->owner);
      PyObject_Free(self);
      Py_DECREF(own);
    };
    PyType_Slot slots[] = {slot(Py_tp_dealloc, destroy), {}};
    PyType_Spec spec{"triode._native.Storage", sizeof(StorageObject), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return reinterpret_cast<PyTypeObject*>(Ref::own(PyType_FromSpec(&spec)).release());
  }();
  Ref object = Ref::own(reinterpret_cast<PyObject*>(PyObject_New(StorageObject, type)));
  std::construct_at(&reinterpret_cast<StorageObject*>(object.get())->owner, std::move(owner));
  return object;
}

Ref python_scalar(const Scalar& value) {
  if (value.dtype == DType::b8) return Ref::own(PyBool_FromLong(value.integer));
  if (value.dtype == DType::u64) return Ref::own(PyLong_FromUnsignedLongLong(value.integer));
  if (is_integer(value.dtype)) return Ref::own(PyLong_FromLongLong(value.integer));
  if (is_float(value.dtype)) return Ref::own(PyFloat_FromDouble(value.real));
  return Ref::own(PyComplex_FromDoubles(value.real, value.imag));
}

/// Whether both name the same elements in the same order.
bool coincide(const Tensor& tensor, PyArrayObject* array) {
  if (PyArray_DATA(array) != tensor.data || dtype_of(PyArray_DESCR(array)) != tensor.dtype ||
      !std::ranges::equal(tensor.shape, std::span(PyArray_DIMS(array), PyArray_NDIM(array))))
    return false;
  for (int axis = 0; axis < tensor.rank(); ++axis)
    if (tensor.shape[axis] > 1 &&
        PyArray_STRIDE(array, axis) != tensor.strides[axis] * PyArray_ITEMSIZE(array))
      return tensor.size() == 0;
  return true;
}

class Builder {
 public:
  Builder(std::span<Result> results, std::span<PyObject* const> inputs)
      : results_(results), inputs_(inputs) {}

  Ref next() {
    auto& [kind, length, value] = results_[position_++];
    switch (kind) {
      case ResultKind::none: break;
      case ResultKind::tuple: return filled(Ref::own(PyTuple_New(length)));
      case ResultKind::list: return filled(Ref::own(PyList_New(length)));
      case ResultKind::array: return shown(value.owner ? owned(value) : borrowed(value));
      case ResultKind::numpy_scalar:
      case ResultKind::python_scalar:
        return scalar_at(value.data, value.dtype, kind == ResultKind::python_scalar);
    }
    return Ref::borrow(Py_None);
  }

 private:
  Ref filled(Ref sequence) {
    for (Py_ssize_t k = 0; k < Py_SIZE(sequence.get()); ++k)
      PySequence_Fast_ITEMS(sequence.get())[k] = next().release();
    return sequence;
  }

  /// `return a, a` gives one object twice.
  Ref owned(Tensor& tensor) {
    for (PyObject* earlier : made_)
      if (coincide(tensor, as_array(earlier))) return Ref::borrow(earlier);
    Ref array = with_base(window_on(tensor), storage_object(std::move(tensor.owner)));
    if (position_ < results_.size()) made_.push_back(array.get());
    return array;
  }

  template <class Test>
  PyObject* input_where(const Test& test) const {
    const auto found = std::ranges::find_if(inputs_, [&](PyObject* input) {
      return input != nullptr && PyArray_Check(input) && test(as_array(input));
    });
    return found == inputs_.end() ? nullptr : *found;
  }

  Ref borrowed(const Tensor& tensor) const {
    if (PyObject* same = input_where([&](PyArrayObject* a) { return coincide(tensor, a); }))
      return Ref::borrow(same);
    Ref view = window_on(tensor);
    const ByteRange bytes = bytes_of(as_array(view.get()));
    PyObject* base = input_where([&](PyArrayObject* a) { return bytes_of(a).contains(bytes); });
    if (base == nullptr && (!tensor.place.empty() || tensor.sharding)) return view;
    // It is empty, or it lies in a number, whose storage ends with the call.
    if (base == nullptr) return Ref::own(PyArray_NewCopy(as_array(view.get()), NPY_KEEPORDER));
    if (!PyArray_ISWRITEABLE(as_array(base)))
      PyArray_CLEARFLAGS(as_array(view.get()), NPY_ARRAY_WRITEABLE);
    return with_base(std::move(view), Ref::borrow(base));
  }

  std::span<Result> results_;
  std::span<PyObject* const> inputs_;
  std::size_t position_ = 0;
  std::vector<PyObject*> made_;  ///< Kept alive by the sequences under construction.
};

}  // namespace

Ref scalar_at(const void* data, DType dtype, bool python) {
  if (python) return python_scalar(Scalar::load(dtype, data));
  PyArray_Descr* descriptor = descriptor_of(dtype);
  const Ref held = Ref::own(reinterpret_cast<PyObject*>(descriptor));
  return Ref::own(PyArray_Scalar(const_cast<void*>(data), descriptor, nullptr));
}

Ref window_on(const Tensor& tensor) {
  if (tensor.rank() > NPY_MAXDIMS)
    throw Error("ValueError", {{}, format("an array has at most {} axes", NPY_MAXDIMS)});
  std::array<npy_intp, NPY_MAXDIMS> strides;
  const int width = size_of(tensor.dtype);
  for (int axis = 0; axis < tensor.rank(); ++axis) strides[axis] = tensor.strides[axis] * width;
  PyTypeObject* type = tensor.place.empty() ? &PyArray_Type : device_window_type();
  if (tensor.sharding) type = reinterpret_cast<PyTypeObject*>(shard_type(tensor).get());
  return Ref::own(PyArray_NewFromDescr(type, descriptor_of(tensor.dtype), tensor.rank(),
                                       tensor.shape.data(), strides.data(), tensor.data,
                                       NPY_ARRAY_WRITEABLE, nullptr));
}

Ref window_on(const triode_value& value) {
  return window_on(Tensor{.dtype = static_cast<DType>(value.dtype),
                          .data = const_cast<void*>(value.data),
                          .shape = {value.shape, value.shape + value.rank},
                          .strides = {value.strides, value.strides + value.rank}});
}

Ref tuple_of(const Values& values) {
  Ref tuple = Ref::own(PyTuple_New(std::ssize(values)));
  for (Py_ssize_t k = 0; k < std::ssize(values); ++k)
    PyTuple_SET_ITEM(tuple.get(), k, Py_NewRef(values[k] ? values[k].get() : Py_None));
  return tuple;
}

Ref with_base(Ref array, Ref base) {
  if (PyArray_SetBaseObject(as_array(array.get()), base.release()) < 0) throw PythonError();
  return array;
}

Ref owning_window(const Tensor& tensor) {
  return with_base(window_on(tensor), storage_object(tensor.owner));
}

Finisher::Finisher(std::span<const ResultForm> forms, const Values& values)
    : form_count_(std::ssize(forms)) {
  if (forms.empty()) return;
  const auto tuple = [](const auto& items, const auto& convert) {
    Ref result = Ref::own(PyTuple_New(std::ssize(items)));
    for (Py_ssize_t k = 0; k < std::ssize(items); ++k)
      PyTuple_SET_ITEM(result.get(), k, convert(items[k]).release());
    return result;
  };
  const auto describe = [&](const ResultForm& form) {
    const Ref place = tuple(form.place, [](int k) { return Ref::own(PyLong_FromLong(k)); });
    changes_objects_ = changes_objects_ || form.kind == ResultForm::Kind::changes;
    gives_back_ = gives_back_ || changes_objects_ || form.kind == ResultForm::Kind::received;
    return Ref::own(Py_BuildValue("OiiOOO", place.get(), static_cast<int>(form.sent),
                                  static_cast<int>(form.kind),
                                  form.type < 0 ? Py_None : values.at(form.type).get(),
                                  from_text(form.name).get(), tuple(form.keys, from_text).get()));
  };
  function_ = call_helper("triode._results", "finisher", tuple(forms, describe));
}

Ref Finisher::operator()(Ref result, const Values& values) const {
  if (!function_) return result;
  const Ref received = gives_back_ ? tuple_of(values) : Ref::own(PyTuple_New(0));
  return Ref::own(
      PyObject_CallFunctionObjArgs(function_.get(), result.get(), received.get(), nullptr));
}

Ref to_python(std::span<Result> results, std::span<PyObject* const> inputs) {
  return results.empty() ? Ref::borrow(Py_None) : Builder(results, inputs).next();
}

}  // namespace triode::python

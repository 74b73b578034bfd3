#include "device.hpp"

#include "shards.hpp"

namespace triode::python {
namespace {

/// Null until the first window is made, so that programs for the host pay nothing.
PyTypeObject* window_type = nullptr;

bool is_sharded_array(PyObject* object) {
  static PyObject* const mark = PyUnicode_InternFromString("_shard_window");
  return _PyType_Lookup(Py_TYPE(object), mark) != nullptr;
}

bool offers_device_memory(PyObject* object) {
  static PyObject* const interface = PyUnicode_InternFromString("__cuda_array_interface__");
  static PyObject* const dlpack = PyUnicode_InternFromString("__dlpack_device__");
  if (_PyType_Lookup(Py_TYPE(object), interface) != nullptr ||
      _PyType_Lookup(Py_TYPE(object), dlpack) != nullptr)
    return true;
  if (!PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE)) return false;
  // The instance itself may hold the interface. This asks no __getattr__, and raises nothing.
  PyObject* own = _PyObject_GenericGetAttrWithDict(object, interface, nullptr, 1);
  Py_XDECREF(own);
  return own != nullptr;
}

}  // namespace

bool is_device_window(PyObject* object) { return Py_TYPE(object) == window_type; }

PyTypeObject* device_window_type() {
  if (window_type == nullptr) {
    const Ref module = Ref::own(PyImport_ImportModule("triode.cuda._window"));
    window_type = reinterpret_cast<PyTypeObject*>(
        Ref::own(PyObject_GetAttrString(module.get(), "Window")).release());
  }
  return window_type;
}

Ref seen_through(Ref object) {
  if (!object || PyArray_Check(object.get()) || PyFloat_CheckExact(object.get()) ||
      PyLong_CheckExact(object.get()) || PyFunction_Check(object.get()) ||
      PyModule_CheckExact(object.get()))
    return object;
  if (is_sharded_array(object.get()))
    return call_helper("triode.sharding._array", "argument_of", object);
  if (!offers_device_memory(object.get())) return object;
  return call_helper("triode.cuda._array", "argument_of", object);
}

Ref shown(Ref object) {
  if (is_shard(object.get())) return call_helper("triode.sharding._array", "result_of", object);
  if (!is_device_window(object.get())) return object;
  return call_helper("triode.cuda._array", "result_of", object);
}

}  // namespace triode::python

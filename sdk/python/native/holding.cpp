#include "holding.hpp"

#include <algorithm>

namespace triode::python {

Holding::Holding(const Guards& guards, const Values& values) : entered_(values.get_allocator()) {
  if (guards.held.empty()) return;
  static PyObject* const enter = PyUnicode_InternFromString("__enter__");
  std::pmr::vector<PyObject*> managers(values.get_allocator());
  for (const int guard : guards.held) managers.push_back(values[guard].get());
  std::ranges::sort(managers);
  entered_.reserve(managers.size());
  for (PyObject* manager : managers) {
    if (!entered_.empty() && entered_.back() == manager) continue;
    if (!Ref::adopt(PyObject_CallMethodNoArgs(manager, enter))) {
      leave();
      throw PythonError();
    }
    entered_.push_back(manager);
  }
}

void Holding::leave() {
  if (entered_.empty()) return;
  static PyObject* const exit = PyUnicode_InternFromString("__exit__");
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  for (; !entered_.empty(); entered_.pop_back())
    if (!Ref::adopt(
            PyObject_CallMethodObjArgs(entered_.back(), exit, Py_None, Py_None, Py_None, nullptr)))
      PyErr_WriteUnraisable(entered_.back());
  PyErr_Restore(type, value, traceback);
}

}  // namespace triode::python

// The module triode._native. Its interface is in ../triode/_native.pyi.

#define TRIODE_IMPORTS_NUMPY
#include "python.hpp"

#include <triode/plugin/functions.hpp>

#include "callbacks.hpp"
#include "compiler.hpp"
#include "cuda/bindings.hpp"
#include "function.hpp"
#include "graph.hpp"
#include "inspection.hpp"
#include "packing.hpp"
#include "printer.hpp"
#include "shards.hpp"
#include "timing.hpp"

namespace triode::python {
namespace {

PyObject* covered_modules(PyObject*, PyObject*) {
  return guarded([] {
    Ref names = Ref::own(PyList_New(0));
    for (const std::string& name : compiler().registry().names<Functions>())
      if (PyList_Append(names.get(), from_text(name).get()) < 0) throw PythonError();
    return names;
  });
}

PyObject* host_source(PyObject*, PyObject* name) {
  return guarded([&] {
    const auto* found = compiler().registry().find<Functions>(to_text(name));
    return from_text(found != nullptr ? found->host_source() : "");
  });
}

PyObject* add_plugin_folder(PyObject*, PyObject* path) {
  return guarded([&] { return packaged_plugins.push_back(to_text(path)), Ref::borrow(Py_None); });
}

PyObject* clock(PyObject*, PyObject*) { return PyFloat_FromDouble(Timing::now()); }

PyMethodDef functions[] = {{"clock", clock, METH_NOARGS, nullptr},
                           {"load", load_graph, METH_VARARGS, nullptr},
                           {"add_plugin_folder", add_plugin_folder, METH_O, nullptr},
                           {"covered_modules", covered_modules, METH_NOARGS, nullptr},
                           {"host_source", host_source, METH_O, nullptr},
                           {"pack_numbers", pack_numbers, METH_VARARGS, nullptr},
                           {"join_rows", join_rows, METH_O, nullptr},
                           {}};

PyModuleDef definition{PyModuleDef_HEAD_INIT,
                       "triode._native",
                       nullptr,
                       -1,
                       functions,
                       nullptr,
                       nullptr,
                       nullptr,
                       nullptr};

Ref make_module() {
  if (PyArray_ImportNumPyAPI() < 0) throw PythonError();
  Ref module = Ref::own(PyModule_Create(&definition));
  const auto add = [&](const char* name, const Ref& value) {
    if (PyModule_AddObjectRef(module.get(), name, value.get()) < 0) throw PythonError();
  };
  if (PyModule_AddFunctions(module.get(), Inspection::functions()) < 0) throw PythonError();
  add("version", from_text(version()));
  add("Function", make_function_type());
  add("Graph", make_graph_type());
  add("cuda", make_cuda_module());
  add("sharding", make_sharding_module());
  print_through_python();
  serve_calls_of_python();
  return module;
}

}  // namespace
}  // namespace triode::python

PyMODINIT_FUNC PyInit__native() { return triode::python::guarded(triode::python::make_module); }

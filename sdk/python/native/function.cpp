// The type is native throughout: a Python subclass would lose vectorcall before Python 3.12.

#include "function.hpp"

#include <structmember.h>

#include "dispatcher.hpp"
#include "graph.hpp"

namespace triode::python {
namespace {

struct Function {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject* dict;
  PyObject* weak_references;
  Dispatcher* dispatcher;
};

PyTypeObject* function_type = nullptr;

Function& as_function(PyObject* self) { return *reinterpret_cast<Function*>(self); }
Dispatcher& dispatcher_of(PyObject* self) { return *as_function(self).dispatcher; }

PyObject* call(PyObject* self, PyObject* const* values, std::size_t count, PyObject* keywords) {
  return guarded([&] {
    return dispatcher_of(self).call({values, PyVectorcall_NARGS(count), keywords});
  });
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject*) {
  return guarded([&] {
    PyObject* function = nullptr;
    const char* backend = nullptr;
    PyObject* recipe = nullptr;
    int strict = 0;
    int optimize = 0;
    int verify = 0;
    PyObject* policy = Py_None;
    int is_part = 0;
    if (!PyArg_ParseTuple(arguments, "OsOppp|Op", &function, &backend, &recipe, &strict, &optimize,
                          &verify, &policy, &is_part))
      throw PythonError();
    using enum ReadRequest::Role;
    if (function_of(function) == nullptr && (policy == Py_None || PyCallable_Check(function) == 0))
      fail("triode.jit takes a function written in Python, not {}",
           to_text(Ref::own(PyObject_Repr(function)).get()));
    auto dispatcher = std::make_unique<Dispatcher>(
        Ref::borrow(unwrap_jitted(function)),
        CompileOptions{backend, recipe_of(recipe), optimize != 0 ? "auto" : "",
                       verify != 0 ? std::optional(NamedTensors()) : std::nullopt},
        strict != 0,
        policy == Py_None ? whole
        : is_part != 0    ? part
                          : optional,
        Ref::borrow(policy == Py_None ? nullptr : policy));
    Ref self = Ref::own(type->tp_alloc(type, 0));
    as_function(self.get()).vectorcall = call;
    as_function(self.get()).dispatcher = dispatcher.release();
    return self;
  });
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  Py_XDECREF(as_function(self).dict);
  delete as_function(self).dispatcher;
  type->tp_free(self);
  Py_DECREF(type);
}

/// There is no tp_clear: every cycle passes through a dict, a cell or a function, which have one.
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(as_function(self).dict);
  return dispatcher_of(self).traverse(visit, arg);
}

PyObject* bind(PyObject* self, PyObject* instance, PyObject*) {
  if (instance == nullptr || instance == Py_None) return Py_NewRef(self);
  return PyMethod_New(self, instance);
}

PyObject* repr(PyObject* self) {
  return PyUnicode_FromFormat("triode.jit(%R)", dispatcher_of(self).function());
}

/// Calls a function of the package with the Function, its arguments and its keywords.
PyObject* hand_over(const char* module, const char* name, PyObject* self, PyObject* arguments,
                    PyObject* keywords) {
  return guarded([&] {
    return call_helper(module, name, Ref::borrow(self), Ref::borrow(arguments),
                       keywords != nullptr ? Ref::borrow(keywords) : Ref::own(PyDict_New()));
  });
}

PyObject* program(PyObject* self, PyObject* arguments, PyObject* keywords) {
  return hand_over("triode._program", "program_of", self, arguments, keywords);
}

PyObject* profile(PyObject* self, PyObject* arguments, PyObject* keywords) {
  return hand_over("triode._profile", "profile_of", self, arguments, keywords);
}

PyObject* workbench(PyObject* self, PyObject* arguments, PyObject* keywords) {
  return hand_over("triode._workbench.launch", "open_function", self, arguments, keywords);
}

PyObject* read(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    Dispatcher& dispatcher = dispatcher_of(self);
    return make_graph(dispatcher.read({values, count, keywords}),
                      Ref::borrow(dispatcher.function()), dispatcher.backend());
  });
}

PyObject* reduce(PyObject* self, PyObject*) {
  return guarded([&] { return call_helper("triode._jit", "reduce", Ref::borrow(self)); });
}

PyObject* variant_count(PyObject* self, void*) {
  return PyLong_FromSize_t(dispatcher_of(self).variant_count());
}

PyObject* timings(PyObject* self, void*) {
  const Dispatcher& dispatcher = dispatcher_of(self);
  return Py_BuildValue("(Ld)(Ld)", dispatcher.compiled.calls, dispatcher.compiled.seconds,
                       dispatcher.detoured.calls, dispatcher.detoured.seconds);
}

PyObject* redirect(PyObject* self, PyObject* arguments) {
  unsigned long long signature = 0;
  PyObject* target = nullptr;
  if (!PyArg_ParseTuple(arguments, "KO", &signature, &target)) return nullptr;
  return guarded([&] {
    dispatcher_of(self).redirect(signature, Ref::borrow(target));
    return Ref::borrow(Py_None);
  });
}

PyObject* report(PyObject* self, PyObject*) {
  return guarded(
      [&] { return call_helper("triode._mixed.report", "report_of", Ref::borrow(self)); });
}

PyMethodDef methods[] = {
    {"report", report, METH_NOARGS,
     "Which lines ran compiled, which in CPython and why, and the time in each."},
    {"program", as_method(program), METH_VARARGS | METH_KEYWORDS,
     "The Program for these arguments, before any recipe or optimisation."},
    {"profile", as_method(profile), METH_VARARGS | METH_KEYWORDS,
     "The time of each source line, over repeated calls on copies of these arguments."},
    {"workbench", as_method(workbench), METH_VARARGS | METH_KEYWORDS,
     "Opens the function in the workbench, with copies of these arguments."},
    {"_read", as_method(read), METH_FASTCALL | METH_KEYWORDS, nullptr},
    {"_redirect", redirect, METH_VARARGS, nullptr},
    {"__reduce__", reduce, METH_NOARGS, nullptr},
    {}};

PyGetSetDef properties[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr},
    {"_timings", timings, nullptr, nullptr, nullptr},
    {"_variant_count", variant_count, nullptr, nullptr, nullptr},
    {}};

PyMemberDef offsets[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Function, vectorcall), READONLY, nullptr},
    {"__dictoffset__", T_PYSSIZET, offsetof(Function, dict), READONLY, nullptr},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(Function, weak_references), READONLY, nullptr},
    {}};

}  // namespace

Ref make_function_type() {
  PyType_Slot slots[] = {slot(Py_tp_new, create),        slot(Py_tp_dealloc, destroy),
                         slot(Py_tp_traverse, traverse), slot(Py_tp_call, PyVectorcall_Call),
                         slot(Py_tp_descr_get, bind),    slot(Py_tp_repr, repr),
                         {Py_tp_methods, methods},       {Py_tp_getset, properties},
                         {Py_tp_members, offsets},       {}};
  PyType_Spec spec{"triode._native.Function", sizeof(Function), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE |
                       Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
                   slots};
  Ref type = Ref::own(PyType_FromSpec(&spec));
  function_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(type.get()));
  return type;
}

PyObject* unwrap_jitted(PyObject* object) {
  return Py_IS_TYPE(object, function_type) ? dispatcher_of(object).function() : object;
}

}  // namespace triode::python

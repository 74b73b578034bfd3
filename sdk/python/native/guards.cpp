#include "guards.hpp"

#include <algorithm>

#include "device.hpp"
#include "function.hpp"

namespace triode::python {
namespace {

Ref look_up(PyObject* dict, const Ref& key) {
  if (dict == nullptr) return {};
  PyObject* found = PyDict_GetItemWithError(dict, key.get());
  if (found == nullptr && PyErr_Occurred() != nullptr) throw PythonError();
  return Ref::borrow(found);
}

Ref item_at(PyObject* sequence, Py_ssize_t index) {
  const auto items = items_of(sequence);
  return index >= 0 && index < std::ssize(items) ? Ref::borrow(items[index]) : Ref();
}

Ref attribute_of(PyObject* object, const Ref& name) {
  if (PyModule_CheckExact(object))
    if (Ref own = look_up(PyModule_GetDict(object), name)) return own;
  PyObject* found = PyObject_GetAttr(object, name.get());
  if (found != nullptr || !PyErr_ExceptionMatches(PyExc_AttributeError)) return Ref::own(found);
  PyErr_Clear();
  return {};
}

Ref positional_default(PyObject* function, Py_ssize_t from_end) {
  PyObject* defaults = PyFunction_GET_DEFAULTS(function);
  return item_at(defaults, std::ssize(items_of(defaults)) - from_end);
}

bool equal(PyObject* a, PyObject* b) {
  const int answer = PyObject_RichCompareBool(a, b, Py_EQ);
  if (answer < 0) throw PythonError();
  return answer != 0;
}

bool has_keys(PyObject* dict, PyObject* keys) {
  if (PyDict_GET_SIZE(dict) != PyTuple_GET_SIZE(keys)) return false;
  Py_ssize_t position = 0;
  return std::ranges::all_of(items_of(keys), [&](PyObject* expected) {
    PyObject* key = nullptr;
    return PyDict_Next(dict, &position, &key, nullptr) && PyUnicode_CheckExact(key) &&
           equal(key, expected);
  });
}

/// Closures that one `def` made count as the same function: their cells have guards of their own.
bool function_fits(const Expectation& expected, PyObject* value) {
  PyObject* function = function_of(value);
  return function != nullptr && PyFunction_GET_CODE(function) == expected.object.get() &&
         PyFunction_GET_GLOBALS(function) == expected.globals.get() &&
         (self_of(value) != nullptr) == (expected.kind == Expectation::Kind::method);
}

bool constant_fits(const Expectation& expected, PyObject* value) {
  const std::optional<Number> number = number_of(value);
  return number && !number->overflows && number->value == expected.scalar;
}

bool has_type(const Expectation& expected, PyObject* value) {
  return reinterpret_cast<PyObject*>(Py_TYPE(value)) == expected.type.get();
}

bool fits(const Expectation& expected, PyObject* value, const Values& values) {
  using enum Expectation::Kind;
  if (value == nullptr) return expected.kind == missing;
  if (expected.type && !has_type(expected, value)) return false;
  switch (expected.kind) {
    case missing: return false;
    case same: return value == expected.object.get();
    case alias: return value == values[expected.count].get();
    case typed: return true;
    case word: return !number_of(value)->overflows;
    case Expectation::Kind::equal: return python::equal(value, expected.object.get());
    case constant: return constant_fits(expected, value);
    case sequence: return Py_SIZE(value) == expected.count;
    case dict: return has_keys(value, expected.object.get());
    case array: return array_fits(expected, value);
    case function:
    case method: return function_fits(expected, value);
  }
  return false;
}

[[gnu::noinline]] bool fits_as_window(const Expectation& expected, Ref& value,
                                      const Values& values) {
  const Ref given = std::exchange(value, seen_through(value));
  return value.get() != given.get() && fits(expected, value.get(), values);
}

/// Whether it leads to something that is stored in another object, and so can be assigned to.
bool is_assignable(const Route& route, const Values& values) {
  if (route.access == Access::callee || route.access == Access::argument ||
      route.access == Access::elements || route.access == Access::numbers ||
      route.access == Access::members || route.access == Access::derived ||
      route.access == Access::applied)
    return false;
  if (route.access != Access::attribute) return true;
  auto* type = reinterpret_cast<PyObject*>(Py_TYPE(values[route.parent].get()));
  const Ref inherited = attribute_of(type, route.key);
  return !inherited || Py_TYPE(inherited.get())->tp_descr_get == nullptr ||
         Py_IS_TYPE(inherited.get(), &PyMemberDescr_Type);
}

/// Empty unless it is an array without axes, which a program takes by value.
std::string sole_element_of(PyObject* value) {
  if (value == nullptr || !PyArray_CheckExact(value) || PyArray_NDIM(as_array(value)) > 0)
    return "";
  return {PyArray_BYTES(as_array(value)), std::size_t(PyArray_ITEMSIZE(as_array(value)))};
}

bool is_same(PyObject* a, PyObject* b) {
  if (a == b) return true;
  if (a == nullptr || b == nullptr || Py_TYPE(a) != Py_TYPE(b)) return false;
  return (number_of(a) || PyUnicode_CheckExact(a)) && equal(a, b);
}

}  // namespace

PyObject* function_of(PyObject* object) {
  object = unwrap_jitted(object);
  if (PyMethod_Check(object)) object = unwrap_jitted(PyMethod_GET_FUNCTION(object));
  return PyFunction_Check(object) ? object : nullptr;
}

PyObject* self_of(PyObject* object) {
  object = unwrap_jitted(object);
  return PyMethod_Check(object) ? PyMethod_GET_SELF(object) : nullptr;
}

Ref reach(const Route& route, const Invocation& call, const Values& values) {
  PyObject* parent = route.parent < 0 ? nullptr : values[route.parent].get();
  switch (route.access) {
    case Access::callee: return Ref::borrow(call.callee);
    case Access::argument: return Ref::borrow(call.arguments.values[route.index]);
    case Access::global: return look_up(route.scope.get(), route.key);
    case Access::cell: return item_at(PyFunction_GET_CLOSURE(function_of(parent)), route.index);
    case Access::contents: return Ref::borrow(PyCell_GET(parent));
    case Access::positional_default: return positional_default(function_of(parent), route.index);
    case Access::keyword_default:
      return look_up(PyFunction_GET_KW_DEFAULTS(function_of(parent)), route.key);
    case Access::self: return Ref::borrow(self_of(parent));
    case Access::attribute: return attribute_of(parent, route.key);
    case Access::item: return item_at(parent, route.index);
    case Access::entry: return look_up(parent, route.key);
    case Access::elements:
      return call_helper("triode._elements", "part_of", Ref::borrow(parent), route.key);
    case Access::numbers:
      return route.index > 0 && Py_SIZE(parent) > route.index
                 ? Ref()
                 : as_numbers(parent, route.scope.get());
    case Access::derived:
      if (route.index > 0 && PyObject_Size(parent) > route.index) return {};
      return Ref::own(PyObject_CallOneArg(route.scope.get(), parent));
    case Access::applied:
      return Ref::own(PyObject_CallFunctionObjArgs(route.scope.get(), parent, nullptr));
    case Access::members: return Ref::own(PySequence_Tuple(parent));
    case Access::length: return Ref::own(PyLong_FromSsize_t(Py_SIZE(parent)));
    case Access::again: return Ref::borrow(parent);
    case Access::fixed: return route.scope;
  }
  return {};
}

bool array_fits(const Expectation& expected, PyObject* value) {
  PyArrayObject* array = as_array(value);
  return PyArray_NDIM(array) == expected.count && has_dtype(array, expected.scalar.dtype) &&
         PyArray_ISWRITEABLE(array) == expected.writeable && is_addressable(array);
}

bool Guards::takes(const CallArguments& arguments) const {
  return arguments.positional == positional &&
         (arguments.keywords == keywords.get() ||
          std::ranges::equal(items_of(arguments.keywords), items_of(keywords.get()), equal));
}

[[gnu::flatten]] const Guard* Guards::check(const Invocation& call, Values& values) const {
  values.clear();
  values.reserve(list.size());
  for (const Guard& guard : list) {
    Ref& value = values.emplace_back(reach(guard.route, call, values));
    // Only what does not fit as it is can be an array that lies elsewhere.
    if (!fits(guard.expected, value.get(), values) &&
        !fits_as_window(guard.expected, value, values))
      return &guard;
  }
  return nullptr;
}

std::vector<std::optional<std::string>> Guards::snapshot(const Values& values) const {
  std::vector<std::optional<std::string>> states;
  for (std::size_t k = 0; k < list.size(); ++k) {
    const Route& route = list[k].route;
    PyObject* value = values[k].get();
    const bool stays =
        !is_assignable(route, values) || is_same(reach(route, {}, values).get(), value);
    const bool holds = stays && fits(list[k].expected, value, values);
    states.push_back(holds ? std::optional(sole_element_of(value)) : std::nullopt);
  }
  return states;
}

int Guards::traverse(visitproc visit, void* arg) const {
  for (const auto& [route, expected, name] : list)
    for (const Ref* ref : {&route.scope, &expected.type, &expected.object, &expected.globals})
      Py_VISIT(ref->get());
  return 0;
}

}  // namespace triode::python

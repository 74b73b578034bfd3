#include "named.hpp"

#include "device.hpp"

namespace triode::python {
namespace {

const Container* array_named(const std::string& name, const Program& program) {
  for (const Parameter& parameter : program.parameters)
    if (name_of(parameter) == name) return std::get_if<Container>(&parameter);
  return nullptr;
}

}  // namespace

NamedInputs::NamedInputs(PyObject* dict) {
  PyObject* name = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &name, &value) != 0;)
    add(to_text(name), seen_through(Ref::borrow(value)).get());
}

NamedInputs::NamedInputs(const Program& program, const std::vector<int>& positions,
                         const Values& values) {
  for (std::size_t k = 0; k < positions.size(); ++k)
    if (positions[k] >= 0) add(name_of(program.parameters[k]), values[positions[k]].get(), true);
}

void NamedInputs::add(const std::string& name, PyObject* value, bool may_be_subclass) {
  if (const std::optional<Number> number = number_of(value)) {
    tensors_.emplace_back(name, Tensor::of(number->exact()));
  } else if (!PyArray_Check(value)) {
    fail("'{}' must be an array or a number, not {}", name, Py_TYPE(value)->tp_name);
  } else if (const std::string problem = array_problem(value, may_be_subclass); !problem.empty()) {
    fail("'{}' is {}", name, problem);
  } else {
    tensors_.emplace_back(name, tensor_of(value));
  }
  objects_.push_back(Ref::borrow(value));
}

void NamedInputs::check_writeable(const Program& program) const {
  for (std::size_t k = 0; k < tensors_.size(); ++k) {
    PyObject* value = objects_[k].get();
    if (!PyArray_Check(value) || PyArray_ISWRITEABLE(as_array(value))) continue;
    const Container* declared = array_named(tensors_[k].first, program);
    if (declared != nullptr && program.body.effects().writes.contains(*declared))
      throw Error("ValueError",
                  {{}, format("assignment destination '{}' is read-only", *declared)});
  }
}

std::vector<PyObject*> NamedInputs::objects() const {
  std::vector<PyObject*> result;
  for (const Ref& object : objects_) result.push_back(object.get());
  return result;
}

Ref NamedInputs::as_dict() const {
  Ref dict = Ref::own(PyDict_New());
  for (std::size_t k = 0; k < objects_.size(); ++k)
    if (PyDict_SetItem(dict.get(), from_text(tensors_[k].first).get(), objects_[k].get()) < 0)
      throw PythonError();
  return dict;
}

}  // namespace triode::python

// Inputs by parameter name: the slow way to call, which says what is wrong with an argument.

#pragma once

#include "guards.hpp"

#include <triode/ir/program.hpp>
#include <triode/npy.hpp>

namespace triode::python {

class NamedInputs {
 public:
  NamedInputs() = default;
  /// From a dict whose keys are strings.
  explicit NamedInputs(PyObject* dict);
  /// From what the guards found: `positions` has each parameter's position in `values`, or -1.
  NamedInputs(const Program& program, const std::vector<int>& positions, const Values& values);

  /// Borrows an array's elements and copies a number.
  void add(const std::string& name, PyObject* value, bool may_be_subclass = false);

  /// Throws ValueError if the program would write to a read-only array.
  void check_writeable(const Program& program) const;

  const NamedTensors& tensors() const { return tensors_; }
  std::vector<PyObject*> objects() const;
  /// The objects by name.
  Ref as_dict() const;

 private:
  NamedTensors tensors_;
  std::vector<Ref> objects_;
};

}  // namespace triode::python

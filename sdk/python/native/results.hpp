// What a program returned, as Python objects.

#pragma once

#include "guards.hpp"

#include <triode/runtime.h>
#include <triode/plugin/backend.hpp>
#include <triode/plugin/format.hpp>

namespace triode::python {

/// `inputs` are the objects that the program was given; those that are not arrays are ignored. The
/// objects take over the results' owners.
Ref to_python(std::span<Result> results, std::span<PyObject* const> inputs);

/// One of Python's numbers, or a NumPy scalar.
Ref scalar_at(const void* data, DType dtype, bool python);

/// A writeable array on the tensor's memory, which nothing yet keeps alive.
Ref window_on(const Tensor& tensor);
Ref window_on(const triode_value& value);
/// The same, kept alive by the tensor's owner, or by `base`.
Ref owning_window(const Tensor& tensor);
Ref with_base(Ref array, Ref base);

/// With None for a guard that met nothing.
Ref tuple_of(const Values& values);

/// Gives a result its forms. `values` are those of the guards, by handle.
class Finisher {
 public:
  Finisher() = default;
  Finisher(std::span<const ResultForm> forms, const Values& values);

  Ref operator()(Ref result, const Values& values) const;
  Py_ssize_t form_count() const { return form_count_; }
  bool changes_objects() const { return changes_objects_; }

 private:
  /// Null if all forms are plain.
  Ref function_;
  /// Whether a result may be one of the values.
  bool gives_back_ = false;
  bool changes_objects_ = false;
  Py_ssize_t form_count_ = 0;
};

}  // namespace triode::python

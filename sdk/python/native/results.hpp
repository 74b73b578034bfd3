// What a program returned, as Python objects.

#pragma once

#include "guards.hpp"

#include <triode/plugin/backend.hpp>
#include <triode/plugin/format.hpp>

namespace triode::python {

/// `inputs` are the objects that the program was given; those that are not arrays are ignored.
Ref to_python(std::span<const Result> results, std::span<PyObject* const> inputs);

/// A writeable array on the tensor's memory, which nothing yet keeps alive.
Ref window_on(const Tensor& tensor);
/// The same, kept alive by the tensor's owner, or by `base`.
Ref owning_window(const Tensor& tensor);
Ref with_base(Ref array, Ref base);

/// A function that gives a result these forms, or null if there are none. `values` are by handle.
Ref finisher_of(std::span<const ResultForm> forms, const Values& values);
Ref finished(Ref result, const Ref& finisher);

}  // namespace triode::python

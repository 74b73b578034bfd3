// What programs print goes to sys.stdout, with arrays under NumPy's current options.

#pragma once

namespace triode::python {

void print_through_python();

}  // namespace triode::python

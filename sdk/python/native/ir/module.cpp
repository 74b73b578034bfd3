// The module triode.ir._graph. It lies in the library of triode._native, whose compiler it shares,
// and is set up only when it is imported.

#include "binding.hpp"

namespace triode::python::ir {

void fail_for(nb::python_error& error) {
  if (!error.matches(PyExc_Exception) && InterruptionCheck::is_installed()) {
    error.restore();
    throw Interrupted();
  }
  const Ref account = call_helper("triode._errors", "account_of", Ref::borrow(error.value().ptr()));
  fail("{}", to_text(account.get()));
}

}  // namespace triode::python::ir

NB_MODULE(_graph, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace triode::python;
  // A registered transformation lasts as long as the process.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const triode::Error&) {
      translate_exception();
    } catch (const triode::Interrupted&) {
      return;
    } catch (const PythonError&) {
      return;
    }
  });
  ir::bind_expressions(module);
  ir::bind_containers(module);
  ir::bind_operations(module);
  ir::bind_analyses(module);
  ir::bind_patterns(module);
  ir::bind_graphs(module);
  ir::bind_rewriter(module);
  ir::bind_transformations(module);
}

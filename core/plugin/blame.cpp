#include <triode/plugin/blame.hpp>

#include <cxxabi.h>

#include <stdexcept>
#include <typeinfo>

#include <triode/support/diagnostic.hpp>

#include "failure.hpp"

namespace triode {
namespace {

struct Blamed : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace

std::string detail::current_cause() {
  try {
    throw;
  } catch (const Error& error) {
    return error.diagnostic().message;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it threw something that is not an exception";
  }
}

void blame(std::string_view kind, std::string_view name) {
  // Null for the unwinding of a cancelled thread.
  if (!std::current_exception()) throw;
  // Tracers and hosts unwind with types of their own, which share nothing but our namespace.
  const std::type_info& type = *abi::__cxa_current_exception_type();
  if (std::string_view(type.name()).starts_with("N6triode") || type == typeid(std::bad_alloc))
    throw;
  throw Blamed(format("the {} '{}' failed: {}", kind, name, detail::current_cause()));
}

}  // namespace triode

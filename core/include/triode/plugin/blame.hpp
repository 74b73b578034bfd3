// Naming the extension that an unexpected exception came from.

#pragma once

#include <string_view>

namespace triode {

/// Rethrows the current exception. Triode's own and std::bad_alloc pass as they are. Any other is
/// a bug in the extension, and becomes a std::runtime_error that names it.
[[noreturn]] void blame(std::string_view kind, std::string_view name);

/// Calls an extension that nothing can stand in for.
template <class Action>
auto on_behalf_of(std::string_view kind, std::string_view name, const Action& action) {
  try {
    return action();
  } catch (...) {
    blame(kind, name);
  }
}

}  // namespace triode

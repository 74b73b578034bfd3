// A plugin is a stranger's code, and may throw anything.

#pragma once

#include <optional>
#include <string>

#include <triode/support/interruption.hpp>

namespace triode::detail {

/// What the exception that is being handled has to say.
std::string current_cause();

/// Calls `action`, and gives the cause if it throws.
template <class Action>
std::optional<std::string> failure_of(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Interrupted&) {
    throw;
  } catch (...) {
    return current_cause();
  }
}

}  // namespace triode::detail

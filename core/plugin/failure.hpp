// A plugin is a stranger's code, and may throw anything.

#pragma once

#include <optional>

#include <triode/support/diagnostic.hpp>

namespace triode::detail {

/// Calls `action`, and gives the cause if it throws.
template <class Action>
std::optional<std::string> failure_of(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error.diagnostic().message;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it threw something that is not an exception";
  }
}

}  // namespace triode::detail

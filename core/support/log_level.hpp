// The names of the log levels, which settings check without changing the level in force.

#pragma once

#include <algorithm>
#include <array>

#include <triode/support/diagnostic.hpp>
#include <triode/support/log.hpp>

namespace triode::detail {

inline log::Level parse_log_level(std::string_view name) {
  constexpr std::array<std::string_view, 4> names{"debug", "info", "warn", "off"};
  const auto* const found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) fail("unknown log level '{}'; the levels are {}", name, join(names));
  return static_cast<log::Level>(found - names.begin());
}

}  // namespace triode::detail

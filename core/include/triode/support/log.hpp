// Logging to standard error, for people who work on Triode or on a plugin.

#pragma once

#include <triode/support/text.hpp>

namespace triode::log {

enum class Level { debug, info, warn, off };

/// Takes a Level by name. Throws Error for any other.
void set_level(std::string_view name);
bool enabled(Level level);
void write(Level level, std::string_view message);

template <class... Args>
void at(Level level, std::string_view pattern, const Args&... args) {
  if (enabled(level)) write(level, format(pattern, args...));
}

}  // namespace triode::log

#include <triode/support/log.hpp>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>

#include "log_level.hpp"

namespace triode::log {
namespace {

std::atomic<Level> threshold = Level::warn;

/// Kept out of spdlog's registry, which belongs to the host, and never destroyed, so that
/// destructors may log at exit.
spdlog::logger& logger() {
  static spdlog::logger* const instance = [] {
    auto* made = new spdlog::logger("triode", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%n: %l: %v");
    made->set_level(spdlog::level::trace);
    return made;
  }();
  return *instance;
}

spdlog::level::level_enum translate(Level level) {
  switch (level) {
    case Level::debug: return spdlog::level::debug;
    case Level::info: return spdlog::level::info;
    default: return spdlog::level::warn;
  }
}

}  // namespace

void set_level(std::string_view name) { threshold = detail::parse_log_level(name); }

bool enabled(Level level) { return level != Level::off && level >= threshold; }

void write(Level level, std::string_view message) {
  if (enabled(level)) logger().log(translate(level), spdlog::string_view_t(message));
}

}  // namespace triode::log

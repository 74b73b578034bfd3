// Step timings, for the log.

#pragma once

#include <chrono>
#include <string>
#include <utility>

#include <triode/support/log.hpp>

namespace triode::detail {

class Stopwatch {
 public:
  explicit Stopwatch(std::string subject) : subject_(std::move(subject)) {}

  /// Logs the time since the last lap.
  void lap(std::string_view step) {
    const Clock::time_point start = std::exchange(last_, Clock::now());
    const auto tenths = (last_ - start) / std::chrono::microseconds(100);
    log::at(log::Level::info, "{}: {} in {}.{} ms", subject_, step, tenths / 10, tenths % 10);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string subject_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace triode::detail

// Hearing the probes of one call.
//
// Reading the clock takes as long as a small loop does. So unless each run is wanted as an event,
// an entry that has proved short is timed only in a random sample of its runs.

#pragma once

#include <chrono>

#include <triode/profile.hpp>

#include "counters.hpp"

namespace triode::detail {

/// Of one entry, over all calls so far.
struct Tally {
  std::int64_t runs = 0;
  /// Of the runs that were timed, each for as many as it stands for.
  double seconds = 0;
  std::vector<std::int64_t> counts{};
  /// The runs until the next is timed, and how many that one stands for.
  std::int64_t due = 1;
  std::int64_t weight = 1;
  /// The runs that `seconds` is of.
  std::int64_t covered = 0;

  double total_seconds() const {
    return covered == 0 ? 0 : seconds * static_cast<double>(runs) / static_cast<double>(covered);
  }
};

/// It hears its thread for as long as it lives.
class Recorder {
 public:
  /// With `events`, it times every run and lists so many of them.
  Recorder(std::vector<Tally>& tallies, const Counters* counters,
           std::vector<Profile::Event>* events, std::size_t most_events);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// The seconds so far. It ends the run of an entry that a `return` has left.
  double finish();

 private:
  using Clock = std::chrono::steady_clock;

  double now() const { return std::chrono::duration<double>(Clock::now() - origin_).count(); }
  void hear(const char* text);
  void leave();

  std::vector<Tally>& tallies_;
  const Counters* counters_;
  std::vector<Profile::Event>* events_;
  std::size_t most_events_;
  /// A program may call Python, which may call another.
  Recorder* outer_;
  std::optional<Profile::Event> open_;
  Clock::time_point origin_ = Clock::now();
};

}  // namespace triode::detail

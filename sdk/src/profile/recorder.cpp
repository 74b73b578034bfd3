#include "recorder.hpp"

#include <random>
#include <utility>

#include <triode/runtime.h>

namespace triode::detail {
namespace {

/// An entry is sampled once so many runs have taken less than this in the mean.
constexpr std::int64_t trial_runs = 64;
constexpr double short_run = 4e-6;
constexpr int longest_gap = 31;
/// A sampled run that takes so long has probably been interrupted, and stands for no others.
constexpr double interrupted_run = 25 * short_run;

thread_local Recorder* current = nullptr;
thread_local std::minstd_rand gaps;

/// What an empty run would seem to take.
double clock_latency() {
  using Clock = std::chrono::steady_clock;
  Clock::duration least = Clock::duration::max();
  for (int k = 0; k < 100; ++k) {
    const Clock::time_point start = Clock::now();
    least = std::min(least, Clock::now() - start);
  }
  return std::chrono::duration<double>(least).count();
}

}  // namespace

Recorder::Recorder(std::vector<Tally>& tallies, const Counters* counters,
                   std::vector<Profile::Event>* events, std::size_t most_events)
    : tallies_(tallies),
      counters_(counters),
      events_(events),
      most_events_(most_events),
      outer_(std::exchange(current, this)) {
  if (events_ != nullptr) events_->clear();
  triode_set_probe([](const char* text) {
    if (current != nullptr) current->hear(text);
  });
}

Recorder::~Recorder() { current = outer_; }

double Recorder::finish() {
  if (open_) leave();
  return now();
}

/// A `break` may skip the second probe.
void Recorder::hear(const char* text) {
  if (open_) leave();
  if (*text == '\0') return;
  std::size_t entry = 0;
  for (; *text != '\0'; ++text) entry = 10 * entry + (*text - '0');
  Tally& tally = tallies_.at(entry);
  ++tally.runs;
  if (events_ != nullptr) tally.due = tally.weight = 1;
  if (--tally.due > 0) return;
  if (counters_ != nullptr) counters_->add_to(tally.counts, -1);
  open_ = {entry, 0, now(), 0};
}

void Recorder::leave() {
  const double end = now();
  static const double latency = clock_latency();
  Profile::Event event = std::exchange(open_, std::nullopt).value();
  event.seconds = std::max(end - event.start - latency, 0.0);
  Tally& tally = tallies_[event.entry.value()];
  if (counters_ != nullptr) counters_->add_to(tally.counts, 1);
  const std::int64_t weight = event.seconds < interrupted_run ? tally.weight : 1;
  tally.seconds += static_cast<double>(weight) * event.seconds;
  tally.covered += weight;
  const bool is_short = counters_ == nullptr && tally.covered >= trial_runs &&
                        tally.seconds < short_run * static_cast<double>(tally.covered);
  tally.due = tally.weight = is_short ? 1 + static_cast<std::int64_t>(gaps() % longest_gap) : 1;

  if (events_ == nullptr) return;
  if (events_->size() < most_events_) return events_->push_back(event);
  Profile::Event& rest = events_->back();
  rest = {std::nullopt, 0, rest.start, end - rest.start};
}

}  // namespace triode::detail

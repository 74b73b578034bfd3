// Hearing the probes of calls, and putting the ranks' findings together.

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include <triode/runtime.h>

#include "../sharding/world.hpp"
#include "counters.hpp"
#include "probes.hpp"

namespace triode {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double enough_seconds = 0.2;
constexpr double long_call = 1;
constexpr int least_calls = 3;
constexpr int most_calls = 10'000;

/// The sums over all calls so far.
struct Tally {
  std::vector<Profile::Entry> entries;
  std::vector<double> calls{};
  std::vector<Profile::Event> events{};
};

/// Hears the probes of its thread during one call.
class Recorder {
 public:
  Recorder(Tally& tally, const detail::Counters* counters, std::size_t most_events)
      : tally_(tally),
        counters_(counters),
        most_events_(most_events),
        outer_(std::exchange(current, this)) {
    tally_.events.clear();
    triode_set_probe([](const char* text) {
      if (current != nullptr) current->hear(text);
    });
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() {
    leave();
    tally_.calls.push_back(now());
    current = outer_;
  }

 private:
  double now() const { return std::chrono::duration<double>(Clock::now() - origin_).count(); }

  /// A `return` or a `break` may skip the second probe.
  void hear(const char* text) {
    leave();
    if (*text == '\0') return;
    const std::size_t entry = std::strtoul(text, nullptr, 10);
    if (counters_ != nullptr) counters_->add_to(tally_.entries.at(entry).counts, -1);
    open_ = {entry, 0, now(), 0};
  }

  void leave() {
    if (!open_) return;
    const double end = now();
    Profile::Event event = *std::exchange(open_, std::nullopt);
    Profile::Entry& entry = tally_.entries.at(event.entry.value());
    if (counters_ != nullptr) counters_->add_to(entry.counts, 1);
    entry.seconds += event.seconds = end - event.start;
    ++entry.runs;
    if (tally_.events.size() < most_events_) return tally_.events.push_back(event);
    Profile::Event& rest = tally_.events.back();
    rest = {std::nullopt, 0, rest.start, end - rest.start};
  }

  static inline thread_local Recorder* current = nullptr;

  Tally& tally_;
  const detail::Counters* counters_;
  std::size_t most_events_;
  /// A program may call Python, which may call another.
  Recorder* outer_;
  Clock::time_point origin_ = Clock::now();
  std::optional<Profile::Event> open_;
};

/// The ranks that run a program. A program that is not sharded has this process alone.
struct Team {
  int rank = 0;
  int size = 1;

  std::vector<double> combined(std::vector<double> numbers, Prim prim) const {
    if (size > 1 && !numbers.empty())
      sharding::detail::ranks().all_reduce({DType::f64, numbers.data(), {std::ssize(numbers)}, {1}},
                                           prim);
    return numbers;
  }
  double largest(double number) const { return combined({number}, Prim::max).front(); }

  /// Each rank's numbers, one rank after another.
  std::vector<double> gathered(const std::vector<double>& own) const {
    std::vector<double> counts(size);
    counts[rank] = static_cast<double>(own.size());
    counts = combined(counts, Prim::add);
    std::vector<double> all(static_cast<std::size_t>(std::reduce(counts.begin(), counts.end())));
    const double before = std::reduce(counts.begin(), counts.begin() + rank);
    std::ranges::copy(own, all.begin() + static_cast<std::ptrdiff_t>(before));
    return combined(std::move(all), Prim::add);
  }
};

/// Each figure becomes that of one call on one rank.
void average(std::vector<Profile::Entry>& entries, std::size_t counters, int calls,
             const Team& team) {
  std::vector<double> sums;
  for (Profile::Entry& entry : entries) {
    entry.counts.resize(counters);
    sums.insert(sums.end(), {entry.seconds, entry.runs});
    sums.insert(sums.end(), entry.counts.begin(), entry.counts.end());
  }
  sums = team.combined(std::move(sums), Prim::add);
  auto next = sums.begin();
  const auto mean = [&] { return *next++ / (std::max(calls, 1) * team.size); };
  for (Profile::Entry& entry : entries) {
    entry.seconds = mean();
    entry.runs = mean();
    for (std::int64_t& count : entry.counts) count = std::llround(mean());
    for (std::optional<double>* amount : {&entry.operations, &entry.bytes})
      if (*amount) **amount *= entry.runs;
  }
}

std::vector<Profile::Event> events_of_all(const std::vector<Profile::Event>& own,
                                          const Team& team) {
  if (team.size == 1) return own;
  std::vector<double> numbers;
  for (const Profile::Event& event : own)
    numbers.insert(numbers.end(), {event.entry ? static_cast<double>(*event.entry) : -1,
                                   static_cast<double>(team.rank), event.start, event.seconds});
  numbers = team.gathered(numbers);
  std::vector<Profile::Event> all;
  for (auto next = numbers.begin(); next != numbers.end(); next += 4)
    all.push_back({next[0] < 0 ? std::nullopt : std::optional(static_cast<std::size_t>(next[0])),
                   static_cast<int>(next[1]), next[2], next[3]});
  return all;
}

}  // namespace

struct Profiler::State {
  State(detail::Probed with_probes, Kernel built, bool sharded)
      : probed(std::move(with_probes)), kernel(std::move(built)), is_sharded(sharded) {}

  detail::Probed probed;
  Kernel kernel;
  bool is_sharded;
  Team team{};
  Tally tally{probed.entries};
  std::optional<detail::Counters> counters{};
  std::string note{};
};

Profiler::Profiler(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
                   const std::string& backend, bool counters) {
  detail::Probed probed = detail::with_probes(compiler, program, inputs, backend);
  const Kernel kernel = compiler.compile(probed.program, {.backend = backend, .strategy = ""});
  state_ = std::make_unique<State>(std::move(probed), kernel, !mesh_of(program).empty());
  if (state_->is_sharded) state_->team = {sharding::rank(), sharding::size()};
  if (!counters) return;
  // This starts the threads, so that they are counted.
  if (!state_->is_sharded) triode_set_threads(compiler.settings().threads);
  triode_parallel(
      triode_threads(), 1, [](const void*, triode_int, triode_int) {}, nullptr);
  try {
    state_->counters.emplace();
  } catch (const Error& error) {
    state_->note = error.diagnostic().message;
  }
}

Profiler::Profiler(Profiler&&) noexcept = default;
Profiler::~Profiler() = default;

const Kernel& Profiler::kernel() const { return state_->kernel; }

double Profiler::record(const std::function<void()>& call) {
  // Ranks start together, so that none is seen to wait for another's inputs.
  state_->team.largest(0);
  {
    const Recorder recorder(state_->tally, state_->counters ? &*state_->counters : nullptr,
                            std::max<std::size_t>(Profile::most_events / state_->team.size, 1));
    call();
  }
  return state_->tally.calls.back();
}

double Profiler::greatest(double number) const { return state_->team.largest(number); }

void Profiler::forget() { state_->tally = {state_->probed.entries}; }

NamedTensors Profiler::repeat(const std::function<NamedTensors()>& fresh_inputs) {
  NamedTensors outputs;
  const auto call = [&] {
    outputs.clear();
    const NamedTensors inputs = fresh_inputs();
    return greatest(record([&] { outputs = kernel()(inputs); }));
  };
  if (call() > long_call || state_->probed.prints) return outputs;
  forget();
  const Clock::time_point start = Clock::now();
  const auto spent = [&] {
    return greatest(std::chrono::duration<double>(Clock::now() - start).count());
  };
  for (int count = 0; count < least_calls || (count < most_calls && spent() < enough_seconds);
       ++count)
    call();
  return outputs;
}

Profile Profiler::profile() const {
  const auto& [entries, calls, events] = state_->tally;
  const Team& team = state_->team;
  Profile profile{.program = kernel().program().name,
                  .calls = static_cast<int>(calls.size()),
                  .entries = entries,
                  .note = state_->note};
  if (calls.empty()) return profile;
  const bool all_count = team.largest(state_->counters ? 0 : 1) == 0;
  if (all_count && state_->counters) profile.counters = state_->counters->names();
  average(profile.entries, profile.counters.size(), profile.calls, team);

  Profile::Rank own{std::reduce(calls.begin(), calls.end()) / profile.calls};
  for (std::size_t k = 0; k < entries.size(); ++k)
    if (state_->probed.communicates[k]) own.communicating += entries[k].seconds / profile.calls;
  const std::vector<double> all = team.gathered({own.seconds, own.communicating, calls.back()});
  for (auto next = all.begin(); next != all.end(); next += 3) {
    profile.seconds += next[0] / team.size;
    if (state_->is_sharded) profile.ranks.push_back({next[0], next[1]});
    profile.traced_seconds.push_back(next[2]);
  }
  profile.fastest = -team.largest(-std::ranges::min(calls));
  profile.slowest = team.largest(std::ranges::max(calls));
  profile.events = events_of_all(events, team);
  return profile;
}

}  // namespace triode

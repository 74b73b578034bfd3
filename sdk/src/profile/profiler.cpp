// Timing calls, and putting the ranks' findings together.

#include <chrono>
#include <cmath>
#include <numeric>

#include <triode/runtime.h>

#include "../sharding/world.hpp"
#include "probes.hpp"
#include "recorder.hpp"

namespace triode {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double enough_seconds = 0.2;
constexpr double long_call = 1;
constexpr int least_calls = 3;
constexpr int most_calls = 10'000;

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

/// Each entry gets its figures for one call on one rank.
void average(std::vector<Profile::Entry>& entries, std::vector<detail::Tally> tallies,
             std::size_t counters, int calls, const Team& team) {
  std::vector<double> sums;
  for (detail::Tally& tally : tallies) {
    tally.counts.resize(counters);
    sums.insert(sums.end(), {tally.total_seconds(), static_cast<double>(tally.runs)});
    sums.insert(sums.end(), tally.counts.begin(), tally.counts.end());
  }
  sums = team.combined(std::move(sums), Prim::add);
  auto next = sums.begin();
  const auto mean = [&] { return *next++ / (std::max(calls, 1) * team.size); };
  for (Profile::Entry& entry : entries) {
    entry.seconds = mean();
    entry.runs = mean();
    while (entry.counts.size() < counters) entry.counts.push_back(std::llround(mean()));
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
  std::vector<detail::Tally> tallies{probed.entries.size()};
  /// The seconds of each call, and of the one that the events are of.
  std::vector<double> calls{};
  double traced_seconds = 0;
  std::vector<Profile::Event> events{};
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

double Profiler::record(const std::function<void()>& call, bool traces) {
  State& state = *state_;
  // Ranks start together, so that none is seen to wait for another's inputs.
  greatest(0);
  detail::Recorder recorder(state.tallies, state.counters ? &*state.counters : nullptr,
                            traces ? &state.events : nullptr,
                            std::max<std::size_t>(Profile::most_events / state.team.size, 1));
  // A program may raise, and its caller go on.
  const std::shared_ptr<void> ending(nullptr,
                                     [&](void*) { state.calls.push_back(recorder.finish()); });
  call();
  const double seconds = recorder.finish();
  if (traces) state.traced_seconds = seconds;
  return seconds;
}

double Profiler::greatest(double number) const { return state_->team.largest(number); }

void Profiler::forget() {
  state_->tallies.assign(state_->tallies.size(), {});
  state_->calls.clear();
}

NamedTensors Profiler::repeat(const std::function<NamedTensors()>& fresh_inputs, bool traces) {
  NamedTensors outputs;
  const auto call = [&](bool is_traced) {
    outputs.clear();
    const NamedTensors inputs = fresh_inputs();
    return greatest(record([&] { outputs = kernel()(inputs); }, is_traced));
  };
  if (call(traces) > long_call || state_->probed.prints) return outputs;
  if (traces) call(true);
  forget();
  const Clock::time_point start = Clock::now();
  const auto spent = [&] {
    return greatest(std::chrono::duration<double>(Clock::now() - start).count());
  };
  for (int count = 0; count < least_calls || (count < most_calls && spent() < enough_seconds);
       ++count)
    call(false);
  return outputs;
}

Profile Profiler::profile() const {
  const std::vector<double>& calls = state_->calls;
  const Team& team = state_->team;
  Profile profile{.program = kernel().program().name,
                  .calls = static_cast<int>(calls.size()),
                  .entries = state_->probed.entries,
                  .note = state_->note};
  if (calls.empty()) return profile;
  const bool all_count = team.largest(state_->counters ? 0 : 1) == 0;
  if (all_count && state_->counters) profile.counters = state_->counters->names();
  average(profile.entries, state_->tallies, profile.counters.size(), profile.calls, team);

  Profile::Rank own{std::reduce(calls.begin(), calls.end()) / profile.calls};
  for (std::size_t k = 0; k < profile.entries.size(); ++k)
    if (state_->probed.communicates[k])
      own.communicating += state_->tallies[k].total_seconds() / profile.calls;
  const std::vector<double> all =
      team.gathered({own.seconds, own.communicating, state_->traced_seconds});
  for (auto next = all.begin(); next != all.end(); next += 3) {
    profile.seconds += next[0] / team.size;
    if (state_->is_sharded) profile.ranks.push_back({next[0], next[1]});
    profile.traced_seconds.push_back(next[2]);
  }
  profile.fastest = -team.largest(-std::ranges::min(calls));
  profile.slowest = team.largest(std::ranges::max(calls));
  profile.events = events_of_all(state_->events, team);
  return profile;
}

}  // namespace triode

// Where a program's time goes, what it moves, and what the machine could do.
//
//   triode::Profiler profiler(compiler, optimised, inputs);
//   profiler.repeat([&] { return triode::copy_inputs(inputs); });
//   std::puts(profiler.profile().text().c_str());

#pragma once

#include <map>

#include <triode/triode.hpp>

namespace triode {

using SymbolValues = std::map<Symbol, std::int64_t>;

/// Of the parameters in a call, and of each index halfway through its range. What depends on data
/// is left out.
SymbolValues typical_values(const Program& program, const NamedTensors& inputs);

/// The box around all that one execution of an operation reads of a container, or writes.
struct Movement {
  Container array;
  bool written;
  std::string subset;  ///< "i, 1:N - 1"
  std::optional<double> bytes;
};

std::vector<Movement> movements(const Op& op, const SymbolValues& values);

/// Every time is that of one call: the mean over the calls and, on ranks, over those.
struct Profile {
  /// A source line's part of an entry's work, by the estimated cost of its operations.
  struct Share {
    Span line;
    double fraction;
  };

  /// What is timed as one: a parallel loop, a library call, or a sequential loop whose iterations
  /// are too short to time their parts.
  struct Entry {
    /// In the program that the Profiler was given. Empty for what only lowering brings.
    std::string place;
    /// In a user's words: "parallel loop", "matmul", "communication".
    std::string what;
    Span span;
    std::vector<Share> shares{};
    /// How often it runs in a call; NaN if that was not counted.
    double runs = 0;
    double seconds = 0;
    /// Estimates for all its runs, if they do not depend on data. Bytes are its Movements'.
    std::optional<double> operations{};
    std::optional<double> bytes{};
    /// One for each of the counters, summed over threads.
    std::vector<std::int64_t> counts{};

    /// "parallel loop at helper.py:5-7, model.py:9"
    std::string label() const;
  };

  struct Line {
    Span span;
    double seconds = 0;
    /// Most of its time is its share of loops that it has in common with other lines.
    bool is_estimate = false;
  };

  struct Rank {
    double seconds = 0;
    /// Sending, receiving, and waiting for other ranks.
    double communicating = 0;
  };

  /// One run of an entry. If a call has more than `most_events` on all ranks together, a rank's
  /// last event has no entry, and stands for all that follow.
  struct Event {
    std::optional<std::size_t> entry;
    int rank;
    double start;
    double seconds;
  };

  static constexpr std::size_t most_events = 1'000'000;

  std::string program;
  int calls = 0;
  double seconds = 0;
  double fastest = 0;
  double slowest = 0;
  std::vector<Entry> entries{};
  /// Empty unless the program is sharded.
  std::vector<Rank> ranks{};
  /// Of the last call that was traced, and how long that took on each rank.
  std::vector<Event> events{};
  std::vector<double> traced_seconds{};
  std::vector<std::string> counters{};
  /// Why there are no counters, if they were asked for.
  std::string note{};

  /// The longest first.
  std::vector<Line> lines() const;
  /// The lines, the entries and the ranks.
  std::string text() const;
  /// For chrome://tracing and Perfetto.
  std::string chrome_trace() const;
};

/// Builds a program as it stands, with probes, and times its calls. It is for one thread at a time.
/// For a sharded program, every rank must make the same calls. The compiler must outlive it.
class Profiler {
 public:
  /// The sizes of the inputs decide what is timed as one. The counters are PAPI's. Throws Error for
  /// a backend that cannot wait for its device.
  Profiler(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
           const std::string& backend = "cpu", bool counters = false);
  Profiler(Profiler&&) noexcept;
  ~Profiler();

  const Kernel& kernel() const;

  /// Times `call`, which calls kernel() on this thread, and returns the seconds. Loops of a few
  /// microseconds are timed in a sample of their runs, unless it `traces`: then each run of this
  /// call becomes an event, at a cost of some 100 ns.
  double record(const std::function<void()>& call, bool traces = false);
  /// The greatest of the ranks' numbers, by which all can decide alike whether to go on.
  double greatest(double number) const;
  /// Drops the calls so far, which have warmed the caches.
  void forget();

  /// Calls the kernel for a fifth of a second, and at least three times, after a call that is not
  /// counted. One call must do if it takes over a second, or if the program prints. Returns what
  /// the last gave. The call that is traced is not counted either, unless it is the only one.
  NamedTensors repeat(const std::function<NamedTensors()>& fresh_inputs, bool traces = false);

  Profile profile() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// With all its cores: in a triad that no cache holds, and in fused multiply-adds of doubles.
struct Peaks {
  double bytes_a_second = 0;
  double operations_a_second = 0;
};

/// The first call takes a few seconds and 1 GB. The cache keeps its answer.
Peaks machine_peaks(const Compiler& compiler);

}  // namespace triode

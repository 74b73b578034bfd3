// Where a program's time goes, what it moves, and what the machine could do.
//
//   const triode::Profiler profiler(compiler, optimised);
//   std::puts(profiler.measure(inputs, [&] { profiler.kernel()(inputs); }).text().c_str());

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

struct Profile {
  /// An outermost map, reduction or library node, or a loop that holds none. So that the clock is
  /// not read too often, a loop within two others is timed whole.
  struct Entry {
    std::string place;
    std::string what;
    Span span;
    std::int64_t calls = 0;
    double seconds = 0;
    /// Estimates for all the calls, if they do not depend on data. Bytes are its Movements'.
    std::optional<double> operations{};
    std::optional<double> bytes{};
    /// One for each of the counters, summed over threads.
    std::vector<std::int64_t> counts{};
  };

  struct Event {
    std::size_t entry;
    double start;
    double seconds;
  };

  /// Calls beyond these are counted, but are not events.
  static constexpr std::size_t most_events = 200'000;

  std::string program;
  double seconds = 0;
  std::vector<Entry> entries{};
  std::vector<Event> events{};
  std::vector<std::string> counters{};
  /// Why there are no counters, if they were asked for.
  std::string note{};

  /// The longest first.
  std::string text() const;
  /// For chrome://tracing and Perfetto.
  std::string chrome_trace() const;
};

/// Builds a program as it stands, with probes. The compiler must outlive it.
class Profiler {
 public:
  /// Throws Error for a backend or a program whose work goes on elsewhere: on a GPU, or on ranks.
  Profiler(const Compiler& compiler, const Program& program, const std::string& backend = "cpu");

  const Kernel& kernel() const { return kernel_; }

  /// Of the calls to kernel() that `run` makes on this thread, with inputs of these sizes. The
  /// counters are PAPI's.
  Profile measure(const NamedTensors& inputs, const std::function<void()>& run,
                  bool counters = false) const;

 private:
  const Compiler* compiler_;
  Program program_;
  std::vector<std::pair<std::string, Op>> probed_;
  Kernel kernel_;
};

/// With all its cores: in a triad that no cache holds, and in fused multiply-adds of doubles.
struct Peaks {
  double bytes_a_second = 0;
  double operations_a_second = 0;
};

/// The first call takes a few seconds and 1 GB. The cache keeps its answer.
Peaks machine_peaks(const Compiler& compiler);

}  // namespace triode

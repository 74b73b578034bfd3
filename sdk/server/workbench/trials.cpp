#include "trials.hpp"

#include <chrono>
#include <cmath>
#include <thread>

#include <triode/runtime.h>
#include <triode/ir/prim.hpp>
#include <triode/profile.hpp>
#include <triode/tune.hpp>
#include <triode/verify.hpp>

#include "arguments.hpp"
#include "command.hpp"
#include "subject.hpp"

namespace triode::server {
namespace {

using Clock = std::chrono::steady_clock;
using driver::say;

double since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A browser on this machine is busy for a moment with whatever has just been printed.
void settle() { std::this_thread::sleep_for(std::chrono::milliseconds(300)); }

/// Empty if they agree. Rounding may differ by half the digits of the largest element.
std::string difference(const std::string& name, const Tensor& wanted, const Tensor* got) {
  if (got == nullptr || got->shape != wanted.shape || got->dtype != wanted.dtype)
    return format("'{}' has another shape or type", name);
  const Tensor a = wanted.clone();
  const Tensor b = got->clone();
  const auto at = [](const Tensor& tensor, std::int64_t k) {
    return Scalar::load(tensor.dtype, tensor.as<char>() + k * size_of(tensor.dtype));
  };
  const std::int64_t count = a.size();
  double largest = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    const Scalar x = at(a, k);
    if (std::isfinite(x.real + x.imag))
      largest = std::max({largest, std::abs(x.real), std::abs(x.imag)});
  }
  const double tolerance = largest * (real_type(a.dtype) == DType::f32 ? 3e-4 : 1e-8);
  const auto is_near = [&](double x, double y) {
    return x == y || std::abs(x - y) <= tolerance || (std::isnan(x) && std::isnan(y));
  };
  for (std::int64_t k = 0; k < count; ++k) {
    const Scalar x = at(a, k);
    const Scalar y = at(b, k);
    if (x.integer != y.integer || !is_near(x.real, y.real) || !is_near(x.imag, y.imag))
      return format("element {} of '{}' is {}, and should be {}", k, name, y, x);
  }
  return "";
}

class Trial {
 public:
  Trial(Task& task, int stages)
      : task_(task),
        stages_(stages),
        subject_(task, member(task.request, "source")),
        program_(subject_.after(list_at(task.request, "steps"))) {
    begin("Making the arguments");
    inputs_ = subject_.inputs();
  }

  const Program& program() const { return program_; }
  const NamedTensors& inputs() const { return inputs_; }
  int repetitions() const { return task_.preferences["execution/general/repetitions"]; }
  void begin(const std::string& stage) { say("[{}/{}] {}", ++stage_, stages_, stage); }

  /// The best time of a kernel, and what it gave.
  std::pair<double, NamedTensors> time(const Kernel& kernel, int count) const {
    std::pair<double, NamedTensors> best{INFINITY, {}};
    while (count-- > 0) {
      const NamedTensors fresh = copy_inputs(inputs_);
      const auto start = Clock::now();
      NamedTensors outputs = kernel(fresh);
      best = {std::min(best.first, since(start)), std::move(outputs)};
    }
    return best;
  }

  std::pair<double, NamedTensors> time_on(const Compiler& compiler) const {
    const Kernel kernel = compiler.compile(program_, {.backend = task_.backend(), .strategy = ""});
    settle();
    return time(kernel, repetitions());
  }

  /// Adds `check`: empty if the outputs are right, and otherwise what is wrong.
  Json checked(Json result, const NamedTensors& outputs) {
    begin("Checking against the untransformed program");
    const Kernel plain = task_.compiler.compile(subject_.program(), {.strategy = ""});
    std::string found;
    for (const auto& [name, wanted] : time(plain, 1).second)
      if (found.empty()) found = difference(name, wanted, find(outputs, name));
    say("{}", found.empty() ? "The results agree." : "The results differ: " + found);
    task_.status = found.empty() ? 0 : 1;
    result["check"] = found;
    return result;
  }

 private:
  Task& task_;
  int stages_;
  int stage_ = 0;
  Subject subject_;
  Program program_;
  NamedTensors inputs_;
};

Json to_json(const Profile& profile) {
  const auto maybe = [](const std::optional<double>& value) {
    return value ? Json(*value) : Json();
  };
  Json entries = Json::array();
  for (const Profile::Entry& entry : profile.entries)
    entries.push_back({{"place", entry.place},
                       {"what", entry.what},
                       {"calls", entry.calls},
                       {"seconds", entry.seconds},
                       {"operations", maybe(entry.operations)},
                       {"bytes", maybe(entry.bytes)},
                       {"counts", entry.counts}});
  Profile opening = profile;
  opening.events.resize(std::min<std::size_t>(opening.events.size(), 2000));
  return {{"seconds", profile.seconds},
          {"entries", entries},
          {"counters", profile.counters},
          {"note", profile.note},
          {"trace", opening.chrome_trace()}};
}

std::vector<int> core_counts() {
  const int all = triode_processors();
  std::vector<int> counts;
  for (int count = 1; count < all; count *= 2) counts.push_back(count);
  counts.push_back(all);
  return counts;
}

}  // namespace

Json time_version(Task& task) {
  const std::string where = text_at(task.request, "where", "local");
  if (where != "local" && where != "ranks" && where != "remote")
    fail("'where' is local, ranks or remote, not '{}'", where);
  Trial trial(task, 3);
  if (where == "local") {
    trial.begin("Compiling and running");
    const auto [seconds, outputs] = trial.time_on(task.compiler);
    say("The best of {} calls took {} s", trial.repetitions(), seconds);
    return trial.checked({{"seconds", seconds}}, outputs);
  }
  trial.begin(where == "ranks"
                  ? format("Running on {} ranks", dump(task.preferences["execution/mpi/num_procs"]))
                  : "Running on " + text_at(task.preferences, "execution/general/host"));
  task.compiler.save(trial.program(), scratch("version.tir"));
  write_npz(scratch("in.npz"), trial.inputs());
  std::vector<std::string> command{driver::installed("bin/triode"),
                                   "run",
                                   scratch("version.tir"),
                                   "-O0",
                                   "--backend",
                                   task.backend(),
                                   "--input",
                                   scratch("in.npz"),
                                   "--output",
                                   scratch("out.npz"),
                                   "--repetitions",
                                   text_of(trial.repetitions())};
  command.emplace_back(where == "ranks" ? "--ranks=auto" : "--on=auto");
  double best = INFINITY;
  const int status = run_child(command, [&](const std::string& line) {
    best = std::min(best, seconds_in(line).value_or(best));
  });
  if (status != 0) fail("the run ended with status {}", status);
  return trial.checked({{"seconds", best}}, read_npz(scratch("out.npz")));
}

Json profile_version(Task& task) {
  Trial trial(task, 5);
  trial.begin("Profiling");
  const Profiler profiler(task.compiler, trial.program(), task.backend());
  settle();
  trial.time(profiler.kernel(), 1);
  const NamedTensors fresh = copy_inputs(trial.inputs());
  Json result = to_json(profiler.measure(
      fresh, [&] { profiler.kernel()(fresh); }, true));

  trial.begin("Timing on each number of cores");
  std::pair<double, NamedTensors> timed;
  for (const int cores : core_counts()) {
    Settings settings = task.compiler.settings();
    settings.threads = cores;
    timed = trial.time_on(Compiler(settings));
    say("{} {}: {} s", cores, cores == 1 ? "core" : "cores", timed.first);
    result["scaling"].push_back({{"cores", cores}, {"seconds", timed.first}});
  }
  trial.begin("Measuring this machine's peaks");
  const Peaks peaks = machine_peaks(task.compiler);
  result["peaks"] = {{"bytes", peaks.bytes_a_second}, {"operations", peaks.operations_a_second}};
  return trial.checked({{"seconds", timed.first}, {"profile", result}}, timed.second);
}

Json tune_version(Task& task) {
  const Trial trial(task, 1);
  const int budget = task.preferences["workbench/tune_seconds"];
  const auto start = Clock::now();
  const auto proceed = [&](const Tuning& now) {
    const int spent = std::min(static_cast<int>(since(start)), budget);
    say("[{}/{}] {}", spent, budget,
        now.change.empty() ? "Starting from auto" : now.change + ": " + now.verdict);
    return spent < budget;
  };
  const Tuning best = tune(task.compiler, trial.program(), trial.inputs(), proceed, task.backend());
  Json steps = Json::array();
  for (const Step& step : best.recipe) steps.push_back(to_string(step));
  return {{"steps", steps}, {"gain", best.gain}};
}

}  // namespace triode::server

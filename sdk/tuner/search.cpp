// Hill climbing from `auto`'s recipe: the first change that is clearly faster is kept, and the
// search starts again from there.

#include <cmath>
#include <filesystem>
#include <set>

#include <triode/support/cache.hpp>
#include <triode/support/files.hpp>

#include <triode/trials/trial.hpp>
#include "neighbours.hpp"
#include "winners.hpp"

namespace triode {
namespace detail {

class Search {
 public:
  Search(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
         const std::string& backend)
      : compiler_(compiler),
        original_(program),
        inputs_(inputs),
        backend_(backend),
        path_(winner_path(compiler, program, inputs, backend)),
        reference_(compiler, held_to_what_it_fixes(program), inputs, backend),
        best_(program) {
    if (reference_.calls() == 0) fail("'{}' does not do the same in two runs", program.name);
    state.recipe = compiler.optimize(best_);
    const Trial first = build(best_);
    if (const Outcome outcome = first(inputs); outcome.error) throw Error(*outcome.error);
    state.seconds = time(first);
    champion_ = first;
    seen_.insert(digest(best_));
  }

  Tuning state;

  /// Whether it got through every change without finding a better recipe, or was told to stop.
  bool round(const std::function<bool(const Tuning&)>& proceed) {
    for (const Change& change : changes_to(state.recipe, best_, compiler_)) {
      Program program = original_;
      const Recipe recipe = replay(state.recipe, change, program, compiler_);
      if (!seen_.insert(digest(program)).second) continue;
      ++state.candidates;
      state.change = change.description;
      const bool won = challenge(program, recipe);
      if (!proceed(state)) return true;
      if (won) return false;
    }
    return true;
  }

 private:
  /// Timings on a shared machine differ by this much for no reason.
  static constexpr double margin = 1.05;
  static constexpr int rematches = 3;

  /// Even a strict program may leave the order of some sums open, and candidates then differ in it.
  static Program held_to_what_it_fixes(Program program) {
    walk(program, [&](const Op& op) {
      if (op.as<Call>() || (op.as<Nest>() && op.as<Nest>()->order == Nest::Order::open))
        program.strict = false;
    });
    return program;
  }

  static std::string digest(const Program& program) {
    return Digest().add(print(program, Annotations::omit)).hex();
  }

  Trial build(const Program& program) const {
    return {compiler_, program, {.backend = backend_, .portable = false}};
  }

  /// The best of a few calls, or of one if it is long.
  double time(const Trial& trial) const {
    double best = INFINITY;
    double total = 0;
    for (int call = 0; call < 5 && total < 0.2; ++call) {
      const double seconds = trial(inputs_).seconds;
      best = std::min(best, seconds);
      total += seconds;
    }
    return best;
  }

  bool challenge(const Program& program, const Recipe& recipe) {
    std::optional<Trial> trial;
    try {
      trial = build(program);
    } catch (const Error& error) {
      state.verdict = format("does not compile: {}", error.diagnostic().message);
      return false;
    }
    if (const std::optional<Difference> difference = reference_.compare(*trial)) {
      state.verdict = format("changes the result: {}", difference->why.message);
      return false;
    }
    // The two take turns, so that a slow spell of the machine falls on both.
    double ours = time(*trial);
    for (int match = 0; match < rematches && ours * margin < state.seconds; ++match) {
      state.seconds = match == 0 ? time(*champion_) : std::min(state.seconds, time(*champion_));
      ours = std::min(ours, time(*trial));
    }
    const bool won = ours * margin < state.seconds;
    state.verdict =
        format("{}% of the time{}", std::lround(100 * ours / state.seconds), won ? ", kept" : "");
    if (won) crown(*trial, program, recipe, ours);
    return won;
  }

  void crown(const Trial& trial, const Program& program, const Recipe& recipe, double seconds) {
    std::error_code reported_by_writing;
    std::filesystem::create_directories(std::filesystem::path(path_).parent_path(),
                                        reported_by_writing);
    write_file(path_, print(recipe));
    champion_ = trial;
    best_ = program;
    state.gain *= state.seconds / seconds;
    state.seconds = seconds;
    state.recipe = recipe;
    state.path = path_;
  }

  const Compiler& compiler_;
  const Program& original_;
  const NamedTensors& inputs_;
  std::string backend_;
  std::string path_;
  Reference reference_;
  Program best_;
  std::optional<Trial> champion_;
  std::set<std::string> seen_;
};

}  // namespace detail

Tuning tune(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
            const std::function<bool(const Tuning&)>& proceed, const std::string& backend) {
  if (compiler.settings().data_dir.empty()) fail("there is no data folder to keep a winner in");
  if (!compiler.registry().get<Backend>(backend).capabilities().device.empty())
    fail("the {} backend runs a program on a device, so it cannot be tuned", backend);
  detail::Search search(compiler, program, inputs, backend);
  for (bool done = !proceed(search.state); !done;) done = search.round(proceed);
  return search.state;
}

}  // namespace triode

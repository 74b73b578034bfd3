#include <chrono>
#include <cmath>
#include <csignal>

#include <triode/support/files.hpp>
#include <triode/tune.hpp>

#include "options.hpp"

namespace triode::driver {
namespace {

constexpr Option budget{"--budget", "SECONDS", "start no candidate after this long; 60 by default"};
constexpr Option save_best{"--save-recipe", "FILE", "also write the best recipe here"};

volatile std::sig_atomic_t interrupted = 0;

/// The first Ctrl-C ends the search after the candidate in hand. A second ends the process.
void catch_one_interrupt() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
}

int tune(const CommandLine& line) {
  using Clock = std::chrono::steady_clock;
  const std::chrono::seconds allowed(parse_count(budget, line.get(budget).value_or("60"), 1 << 30));
  const Clock::time_point start = Clock::now();
  const Compiler compiler(settings_from(line));
  ReadOptions reading = read_options_from(line);
  if (const auto path = line.get(save_best)) check_writable(*path, check_recipe_output);
  const Program program = read_program(line, compiler, reading);

  const auto proceed = [&](const Tuning& now) {
    const Clock::duration spent = Clock::now() - start;
    if (now.candidates == 0) catch_one_interrupt();
    const std::string news = now.candidates == 0
                                 ? format("auto takes {} us", std::lround(1e6 * now.seconds))
                                 : format("{}: {}", now.change, now.verdict);
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(spent).count();
    std::fputs(format("[{}/{} s] {}\n", seconds, allowed.count(), news).c_str(), stderr);
    return interrupted == 0 && spent < allowed;
  };
  const Tuning best = triode::tune(compiler, program, reading.inputs, proceed,
                                   line.get(option::backend).value_or(CompileOptions{}.backend));
  if (const auto path = line.get(save_best)) write_file(*path, print(best.recipe));
  if (best.path.empty()) {
    say("none of {} candidates is faster than auto", best.candidates);
  } else {
    say("the best of {} candidates takes {}% of auto's time; it is kept in {}", best.candidates,
        std::lround(100 / best.gain), best.path);
  }
  return 0;
}

}  // namespace

Command tune_command() {
  return {
      "tune",
      "FILE",
      "Search for a faster recipe by measurement",
      "Each candidate is checked and timed on the inputs. The winner is stored, and 'triode run'\n"
      "and triode.jit then use it for inputs of about this size. Ctrl-C keeps the best so far.\n\n"
      "  triode tune heat.py --input in.npz -D steps=20 --budget 120",
      with_program_options({budget, save_best, option::backend, option::threads}),
      tune};
}

}  // namespace triode::driver

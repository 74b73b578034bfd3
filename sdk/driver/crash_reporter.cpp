#include "crash_reporter.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string_view>

namespace triode::driver {
namespace {

/// Of processor time, so that a busy machine does not look like a hang.
constexpr int timeout_in_seconds = 60;
constexpr std::array fatal{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};

// Static, because a handler can trust neither the heap nor, after an overflow, the stack.
std::array<char, 1 << 16> message;
std::size_t length = 0;
std::array<char, 1 << 16> signal_stack;

void report_and_exit(int signal) {
  const std::string_view cause =
      signal == SIGPROF ? "error: no progress for a minute " : "error: a crash ";
  for (const std::string_view text : {cause, std::string_view(message.data(), length)})
    if (write(STDERR_FILENO, text.data(), text.size()) < 0) break;
  _exit(1);
}

void set_timeout(int seconds) {
  const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = seconds, .tv_usec = 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace

CrashReporter::CrashReporter() {
  const stack_t stack{.ss_sp = signal_stack.data(), .ss_flags = 0, .ss_size = signal_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = report_and_exit;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : fatal) sigaction(signal, &action, nullptr);
  set("while the plugin was being loaded\n");
}

CrashReporter::~CrashReporter() {
  set_timeout(0);
  for (const int signal : fatal) std::signal(signal, SIG_DFL);
}

void CrashReporter::set(const std::string& text) {
  length = text.copy(message.data(), message.size());
  set_timeout(timeout_in_seconds);
}

}  // namespace triode::driver

#include "interrupts.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>

#include <triode/runtime.h>

namespace triode::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int stop_bit = 1;

int interrupt_flag = 0;
/// Zero until it is known. In a child of fork(), it is the thread that forked.
unsigned long main_thread = 0;
const int forgets_main_thread = ::pthread_atfork(nullptr, nullptr, [] { main_thread = 0; });
void (*pythons_handler)(int) = nullptr;
/// The call has not yet passed a safepoint.
bool has_just_begun = false;
/// The innermost, since a handler may call compiled code itself.
const Interruptible* running = nullptr;

void on_ctrl_c(int number) {
  pythons_handler(number);
  std::atomic_ref(interrupt_flag).fetch_or(stop_bit, std::memory_order_relaxed);
}

/// Whatever is in front of Python's handler may pass the signal on to ours, so ours goes in front
/// of none but the handler that it first found.
void catch_ctrl_c() {
  struct sigaction action {};
  sigaction(SIGINT, nullptr, &action);
  const bool plain = (action.sa_flags & SA_SIGINFO) == 0 && action.sa_handler != SIG_DFL &&
                     action.sa_handler != SIG_IGN;
  if (!plain || (pythons_handler != nullptr && action.sa_handler != pythons_handler)) return;
  if (call_helper("triode._signals", "ctrl_c_raises").get() != Py_True) return;
  pythons_handler = std::exchange(action.sa_handler, on_ctrl_c);
  sigaction(SIGINT, &action, nullptr);
}

bool is_main_thread() {
  if (main_thread == 0)
    main_thread = PyLong_AsUnsignedLong(call_helper("triode._signals", "main_thread").get());
  return PyThread_get_thread_ident() == main_thread;
}

/// Returns false, with the exception set, if a handler raises.
bool run_handlers() {
  return with_gil([] {
    check_signals();
    return Ref::borrow(Py_None);
  });
}

/// A program that went on would miss a flag that a handler has set for it, perhaps for ever. What
/// other threads have changed before is no handler's doing.
void run_handlers_beside(const Guards& guards, const Values& values) {
  const auto before = guards.snapshot(values);
  check_signals();
  const auto after = guards.snapshot(values);
  const auto changed = std::ranges::mismatch(before, after).in1;
  if (changed == before.end()) return;
  const std::string message = format(
      "a signal handler changed '{}', which compiled code reads only when it is called; keep the "
      "value in an array such as np.zeros(1), and have the handler write to that",
      guards.list[changed - before.begin()].name);
  throw Error("RuntimeError", {{}, message});
}

/// Taking the GIL is dear, so the first safepoint only sets the timer, and a short call never does.
/// Only this thread can install a handler, so if there is none, no further pause is needed.
void serve_pause() {
  std::atomic_ref flag(interrupt_flag);
  flag.fetch_and(~TRIODE_PAUSE, std::memory_order_relaxed);
  if (std::exchange(has_just_begun, false)) return triode_pause_soon(&interrupt_flag);
  const bool goes_on = with_gil([] {
    catch_ctrl_c();
    run_handlers_beside(running->guards, running->values);
    if (call_helper("triode._signals", "has_handlers").get() == Py_True)
      triode_pause_soon(&interrupt_flag);
    return Ref::borrow(Py_None);
  });
  if (!goes_on) flag.fetch_or(stop_bit, std::memory_order_relaxed);
}

}  // namespace

Interruptible::Interruptible(const Guards& guards, const Values& values)
    : guards(guards), values(values), armed_(is_main_thread()) {
  if (!armed_) return;
  // A system call costs as much as the rest of a short call, so calls in quick succession share
  // one.
  static Clock::time_point next;
  if (const Clock::time_point now = Clock::now(); now >= next) {
    next = now + std::chrono::milliseconds(1);
    catch_ctrl_c();
  }
  std::atomic_ref flag(interrupt_flag);
  flag.store(0, std::memory_order_relaxed);
  // A signal may have come already, while the program was being compiled.
  check_signals();
  flag.fetch_or(TRIODE_PAUSE, std::memory_order_relaxed);
  has_just_begun = true;
  outer_flag_ = triode_interrupt();
  outer_ = std::exchange(running, this);
  triode_set_interrupt(&interrupt_flag);
  triode_set_pause(serve_pause);
}

Interruptible::~Interruptible() {
  if (!armed_) return;
  triode_set_interrupt(outer_flag_);
  running = outer_;
}

InterruptibleCompiler::InterruptibleCompiler() {
  if (is_main_thread()) check_.emplace([] { return !run_handlers(); });
}

}  // namespace triode::python

#include "interrupts.hpp"

#include "python.hpp"

#include <atomic>
#include <chrono>
#include <csignal>

#include <triode/runtime.h>

namespace triode::python {
namespace {

using Clock = std::chrono::steady_clock;

int pressed = 0;
unsigned long main_thread = 0;
struct sigaction pythons {};

void on_interrupt(int number) {
  pythons.sa_handler(number);
  std::atomic_ref(pressed).store(1, std::memory_order_relaxed);
}

/// Whatever is in front of Python's handler may pass the signal on to ours, so ours goes in front
/// of none but the handler that it first found.
void install() {
  struct sigaction action {};
  sigaction(SIGINT, nullptr, &action);
  const bool plain = (action.sa_flags & SA_SIGINFO) == 0 && action.sa_handler != SIG_DFL &&
                     action.sa_handler != SIG_IGN;
  if (!plain || (main_thread != 0 && action.sa_handler != pythons.sa_handler)) return;
  if (call_helper("triode._errors", "ctrl_c_raises_here").get() != Py_True) return;
  main_thread = PyThread_get_thread_ident();
  pythons = action;
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, nullptr);
}

/// A system call costs as much as the rest of a short call, so calls in quick succession share one.
bool is_main_thread() {
  const unsigned long thread = PyThread_get_thread_ident();
  if (main_thread != 0 && thread != main_thread) return false;
  static Clock::time_point next;
  if (const Clock::time_point now = Clock::now(); now >= next) {
    next = now + std::chrono::milliseconds(1);
    install();
  }
  return thread == main_thread;
}

}  // namespace

Interruptible::Interruptible() : armed_(is_main_thread()) {
  if (!armed_) return;
  std::atomic_ref(pressed).store(0, std::memory_order_relaxed);
  // It may have been pressed already, while the program was being compiled.
  if (PyErr_CheckSignals() < 0) throw PythonError();
  outer_ = triode_interrupt();
  triode_set_interrupt(&pressed);
}

Interruptible::~Interruptible() {
  if (armed_) triode_set_interrupt(outer_);
}

}  // namespace triode::python

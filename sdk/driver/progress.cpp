#include "progress.hpp"

#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <mutex>

namespace triode::driver {
namespace {

/// The cursor is left at the start of the line, so that a warning overwrites the text.
void count_seconds(const std::stop_token& stop, const std::string& activity) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  int width = 0;
  for (int seconds = 1;; ++seconds) {
    if (sleep.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); }))
      break;
    width = std::fprintf(stderr, "%s: %d s\r", activity.c_str(), seconds);
  }
  if (width > 0) std::fprintf(stderr, "%*s\r", width, "");
}

}  // namespace

Progress::Progress(std::string activity) {
  // Only in the foreground: a job in the background would write over the prompt.
  if (tcgetpgrp(STDERR_FILENO) == getpgrp())
    clock_ = std::jthread(count_seconds, std::move(activity));
}

}  // namespace triode::driver

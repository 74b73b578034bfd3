// Tells someone at a terminal what is taking so long.

#pragma once

#include <string>
#include <thread>

namespace triode::driver {

/// If it lives for more than a second, it shows `activity` and the time taken on one line of
/// standard error, and erases that line at its end.
class Progress {
 public:
  explicit Progress(std::string activity);

 private:
  std::jthread clock_;
};

/// Returns what `work` does.
template <class Work>
auto showing(std::string activity, const Work& work) {
  const Progress progress(std::move(activity));
  return work();
}

}  // namespace triode::driver

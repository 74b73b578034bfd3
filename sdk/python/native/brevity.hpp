// Tells the calls that are too brief to be worth releasing the GIL or heeding signals for.
//
// If a program's sizes bound its work, a call takes about as long as the last one of the same
// sizes. No result depends on the answer.

#pragma once

#include <chrono>

#include <triode/ir/program.hpp>

namespace triode::python {

class Brevity {
 public:
  explicit Brevity(const Program& program);

  /// `sizes` is a digest of a call's extents and integers.
  bool holds_for(std::uint64_t sizes) const { return is_brief_ && sizes == sizes_; }

  /// Runs any other call. It times the first few that repeat the sizes of the one before.
  template <class Call>
  auto observe(std::uint64_t sizes, const Call& call) {
    constexpr int most_trials = 8;
    constexpr std::chrono::microseconds longest(20);
    if (sizes != sizes_) sizes_ = sizes, trials_ = -1, is_brief_ = false;
    if (!is_bounded_ || trials_ == most_trials || ++trials_ == 0) return call();
    const auto start = std::chrono::steady_clock::now();
    auto result = call();
    is_brief_ = sizes == sizes_ && result && std::chrono::steady_clock::now() - start < longest;
    return result;
  }

 private:
  bool is_bounded_;
  bool is_brief_ = false;
  int trials_ = -1;
  std::uint64_t sizes_ = 0;
};

}  // namespace triode::python

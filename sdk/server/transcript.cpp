#include "transcript.hpp"

#include <triode/support/text.hpp>

namespace triode::server {
namespace {

constexpr std::size_t kept_start = 16 << 20;
constexpr std::size_t kept_end = 16 << 10;
constexpr std::size_t largest_piece = 64 << 10;
constexpr std::chrono::milliseconds longest_delay{50};

}  // namespace

void Transcript::add(std::string_view text) {
  held_ += text;
  if (!text.empty()) last_ = text.back();
  if (stored_ < kept_start) {
    const bool is_due = std::chrono::steady_clock::now() > flushed_ + longest_delay;
    if (is_due || held_.size() >= largest_piece) flush();
  } else if (held_.size() > 2 * kept_end) {
    held_.erase(0, held_.size() - kept_end);
    has_skipped_ = true;
  }
}

void Transcript::finish() {
  if (has_skipped_)
    held_.insert(0, format("\n[the output is too long; what follows the limit of {} MiB is left "
                           "out, but for its end]\n",
                           kept_start >> 20));
  if (last_ != '\n') held_ += '\n';
  flush();
}

void Transcript::flush() {
  if (held_.empty()) return;
  store_(held_);
  stored_ += held_.size();
  held_.clear();
  flushed_ = std::chrono::steady_clock::now();
}

}  // namespace triode::server

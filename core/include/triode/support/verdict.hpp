// Verdicts: legal, or refused for a reason that a user can act on.

#pragma once

#include <optional>

#include <triode/support/diagnostic.hpp>

namespace triode {

class Verdict {
 public:
  Verdict() = default;
  explicit Verdict(Diagnostic reason) : reason_(std::move(reason)) {}

  bool refused() const { return reason_.has_value(); }
  const Diagnostic& reason() const { return *reason_; }

  template <class... Args>
  Verdict note(const Span& where, std::string_view pattern, const Args&... args) && {
    if (reason_) reason_->note(where, pattern, args...);
    return std::move(*this);
  }

  /// This refusal, or else whatever `next` gives.
  template <class Next>
  Verdict and_then(Next next) const {
    return refused() ? *this : next();
  }

 private:
  std::optional<Diagnostic> reason_;
};

inline const Verdict legal;

template <class... Args>
Verdict refuse(const Span& where, std::string_view pattern, const Args&... args) {
  return Verdict({where, format(pattern, args...)});
}

}  // namespace triode

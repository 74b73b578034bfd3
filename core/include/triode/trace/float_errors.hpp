// The floating-point errors that np.errstate and np.seterr can turn into exceptions.

#pragma once

namespace triode {

/// Which of them raise FloatingPointError.
struct FloatErrors {
  bool divide = false;
  bool over = false;
  bool under = false;
  bool invalid = false;
  /// One of them was set to 'call' or 'log', which compiled code can only raise.
  bool handler = false;

  bool any() const { return divide || over || under || invalid; }
  bool operator==(const FloatErrors&) const = default;
};

}  // namespace triode

// Fourier transforms by KISS FFT, whose C++ form is a header.

#include "routine.hpp"

#ifdef TRIODE_KISSFFT

#include <bit>
#include <kissfft/kissfft.hh>
#include <list>
#include <numbers>

namespace triode::runtime {
namespace {

using Complex = std::complex<double>;

/// KISS FFT takes time in proportion to a length's prime factors.
bool is_awkward(Int length) {
  constexpr Int largest_easy_factor = 43;
  for (Int factor = 2; factor <= largest_easy_factor; ++factor)
    while (length % factor == 0) length /= factor;
  return length > 1;
}

/// An awkward length becomes a convolution with a chirp, padded to a power of two (Bluestein).
class Plan {
 public:
  Plan(Int length, bool inverse)
      : length_(length),
        inverse_(inverse),
        padded_(is_awkward(length) ? std::bit_ceil<std::size_t>(2 * length) : length),
        kiss_(padded_, inverse),
        from_(padded_),
        to_(padded_) {
    if (padded_ == length) return;
    const double turn = (inverse ? 1 : -1) * std::numbers::pi / length;
    for (Int k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
      chirp_.push_back(std::polar(1.0, turn * square));
      from_[k] = from_[(padded_ - k) % padded_] = std::conj(chirp_[k]) / double(padded_);
    }
    spectrum_.resize(padded_);
    kiss_.transform(from_.data(), spectrum_.data());
  }

  /// A plan has scratch memory of its own, so each thread keeps its latest few.
  static Plan& of(Int length, bool inverse) {
    constexpr std::size_t kept = 4;
    thread_local std::list<Plan> plans;
    for (Plan& known : plans)
      if (known.length_ == length && known.inverse_ == inverse) return known;
    if (plans.size() == kept) plans.pop_front();
    return plans.emplace_back(length, inverse);
  }

  /// The transform of input(0), input(1) and so on. It lasts until the next one.
  template <class Input>
  const Complex* transform(const Input& input) {
    for (Int k = 0; k < length_; ++k) from_[k] = input(k);
    chirp_.empty() ? kiss_.transform(from_.data(), to_.data()) : convolve();
    return to_.data();
  }

 private:
  void convolve() {
    for (Int k = 0; k < padded_; ++k) from_[k] = k < length_ ? from_[k] * chirp_[k] : 0;
    kiss_.transform(from_.data(), to_.data());
    // Between two conjugations, a transform runs the other way.
    for (Int k = 0; k < padded_; ++k) from_[k] = std::conj(to_[k] * spectrum_[k]);
    kiss_.transform(from_.data(), to_.data());
    for (Int k = 0; k < length_; ++k) to_[k] = std::conj(to_[k]) * chirp_[k];
  }

  Int length_;
  bool inverse_;
  Int padded_;
  kissfft<double> kiss_;
  std::vector<Complex> from_, to_, chirp_, spectrum_;
};

}  // namespace

void fft(std::string_view direction, Operands operands) {
  const Int rows = stack_size(operands[0], 1);
  const Int length = operands[0].shape[operands[0].rank - 1];
  if (length <= 0) return;
  share_out(rows, 16.0 * rows * length, [&](Int begin, Int end) {
    Plan& plan = Plan::of(length, direction == "inverse");
    for (Int row = begin; row < end; ++row) {
      const Lane<Complex> input(operands[0], row), output(operands[1], row);
      const Complex* result = plan.transform([&](Int k) { return input[k]; });
      for (Int k = 0; k < length; ++k) output[k] = result[k];
    }
  });
}

}  // namespace triode::runtime

#else

void triode::runtime::fft(std::string_view, Operands) {
  throw Failure{"RuntimeError", "this runtime was built without KISS FFT"};
}

#endif

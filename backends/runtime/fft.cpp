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

  /// The k-th root of unity of twice the length, for k up to the length.
  const std::vector<Complex>& half_turns() {
    for (Int k = std::ssize(half_turns_); k <= length_; ++k)
      half_turns_.push_back(std::polar(1.0, (inverse_ ? 1 : -1) * std::numbers::pi * k / length_));
    return half_turns_;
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
  std::vector<Complex> from_, to_, chirp_, spectrum_, half_turns_;
};

void transform(const Lane<Complex>& input, const Lane<Complex>& output, bool inverse) {
  const Complex* result = Plan::of(input.size, inverse).transform([&](Int k) { return input[k]; });
  for (Int k = 0; k < output.size; ++k) output[k] = result[k];
}

/// Even and odd samples go through one transform of half the length, as real and imaginary parts.
void transform(const Lane<double>& input, const Lane<Complex>& output, bool inverse) {
  const bool even = input.size % 2 == 0;
  const Int n = even ? input.size / 2 : input.size;
  Plan& plan = Plan::of(n, inverse);
  const Complex* z = plan.transform(
      [&](Int k) { return even ? Complex(input[2 * k], input[2 * k + 1]) : input[k]; });
  if (!even) {
    for (Int k = 0; k < output.size; ++k) output[k] = z[k];
    return;
  }
  const std::vector<Complex>& turns = plan.half_turns();
  for (Int k = 1; k < n; ++k) {
    const Complex mirrored = std::conj(z[n - k]);
    output[k] = 0.5 * (z[k] + mirrored + Complex(0, -1) * turns[k] * (z[k] - mirrored));
  }
  output[0] = z[0].real() + z[0].imag();
  output[n] = z[0].real() - z[0].imag();
}

void transform(const Lane<Complex>& input, const Lane<double>& output, bool inverse) {
  const auto given = [&](Int k) {
    return k == 0 || 2 * k == output.size ? input[k].real() : input[k];
  };
  if (const Int n = output.size; n % 2 != 0) {
    const Complex* z = Plan::of(n, inverse).transform([&](Int k) {
      return 2 * k < n ? given(k) : std::conj(given(n - k));
    });
    for (Int k = 0; k < n; ++k) output[k] = z[k].real();
    return;
  }
  const Int n = output.size / 2;
  Plan& plan = Plan::of(n, inverse);
  const std::vector<Complex>& turns = plan.half_turns();
  const Complex* z = plan.transform([&](Int k) {
    const Complex mirrored = std::conj(given(n - k));
    return given(k) + mirrored + Complex(0, 1) * turns[k] * (given(k) - mirrored);
  });
  for (Int k = 0; k < output.size; ++k) output[k] = k % 2 == 0 ? z[k / 2].real() : z[k / 2].imag();
}

template <class From, class To>
void transform_rows(const triode_value& input, const triode_value& output, bool inverse) {
  const Int size = std::min(stack_size(input, 0), stack_size(output, 0));
  share_out(size > 0 ? stack_size(input, 1) : 0, 16.0 * size, [&](Int begin, Int end) {
    for (Int row = begin; row < end; ++row)
      transform(Lane<From>(input, row), Lane<To>(output, row), inverse);
  });
}

}  // namespace

void fft(std::string_view direction, Operands operands) {
  const auto run = operands[0].dtype == f64   ? transform_rows<double, Complex>
                   : operands[1].dtype == f64 ? transform_rows<Complex, double>
                                              : transform_rows<Complex, Complex>;
  run(operands[0], operands[1], direction == "inverse");
}

}  // namespace triode::runtime

#else

void triode::runtime::fft(std::string_view, Operands) {
  throw Failure{"RuntimeError", "this runtime was built without KISS FFT"};
}

#endif

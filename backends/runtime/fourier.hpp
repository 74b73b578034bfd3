// Fourier transforms of a few rows at once.
//
// KISS FFT is a template over its numbers. Given a vector that holds one number from each of
// several rows, it transforms them all with the instructions that one would take.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <kissfft/kissfft.hh>
#include <list>
#include <numbers>
#include <vector>

#include <triode/runtime.hpp>

namespace triode::runtime {

/// `Real` is double, or a vector of them that has subscripts. `Kernel` works as KISS FFT does.
template <class Real, class Kernel = kissfft<Real>>
class Fourier {
 public:
  static void run(const triode_value& input, const triode_value& output, bool inverse) {
    if (input.dtype == f64) return each_group<double, Number>(input, output, inverse);
    if (output.dtype == f64) return each_group<Number, double>(input, output, inverse);
    each_group<Number, Number>(input, output, inverse);
  }

 private:
  using Number = std::complex<double>;
  using Complex = std::complex<Real>;
  static constexpr Int width = sizeof(Complex) / sizeof(std::array<double, 2>);

  static Complex spread(Number z) { return {z.real(), z.imag()}; }

  /// A group of rows. Where the stack ends, its last row is repeated.
  template <class T>
  class Rows {
   public:
    Rows(const triode_value& array, Int first, Int count)
        : size(array.shape[array.rank - 1]), stride_(array.strides[array.rank - 1]) {
      for (Int row = 0; row < width; ++row)
        data_[row] = stack_item<T>(array, 1, std::min(first + row, count - 1));
    }

    Complex operator[](Int k) const {
      const auto part = [&]<std::size_t... row>(std::index_sequence<row...>) {
        return Complex(Real(std::real(data_[row][k * stride_])...),
                       Real(std::imag(data_[row][k * stride_])...));
      };
      return part(std::make_index_sequence<width>());
    }

    void set(Int k, const Complex& z) const {
#pragma GCC unroll 4
      for (Int row = 0; row < width; ++row) {
        if constexpr (std::is_same_v<T, double>) {
          data_[row][k * stride_] = of_row(z.real(), row);
        } else {
          data_[row][k * stride_] = {of_row(z.real(), row), of_row(z.imag(), row)};
        }
      }
    }

    Int size;

   private:
    static double of_row(const Real& x, [[maybe_unused]] Int row) {
      if constexpr (width == 1) {
        return x;
      } else {
        return x[row];
      }
    }

    Int stride_;
    std::array<T*, width> data_;
  };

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
        from_[k] = from_[(padded_ - k) % padded_] = spread(std::conj(chirp_[k]) / double(padded_));
      }
      spectrum_.resize(padded_);
      kiss_.transform(from_.data(), spectrum_.data());
    }

    /// A plan has scratch memory of its own, so each thread keeps its latest few.
    static Plan& of(Int length, bool inverse) {
      constexpr std::size_t kept = 6;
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

    /// i times the k-th root of unity of twice the length, for k up to the length.
    const std::vector<Number>& half_turns() {
      const double turn = (inverse_ ? 1 : -1) * std::numbers::pi / length_;
      for (Int k = std::ssize(half_turns_); k <= length_; ++k)
        half_turns_.push_back(Number(0, 1) * std::polar(1.0, turn * k));
      return half_turns_;
    }

   private:
    /// KISS FFT takes time in proportion to a length's prime factors.
    static bool is_awkward(Int length) {
      constexpr Int largest_easy_factor = 43;
      for (Int factor = 2; factor <= largest_easy_factor; ++factor)
        while (length % factor == 0) length /= factor;
      return length > 1;
    }

    void convolve() {
      for (Int k = 0; k < padded_; ++k)
        from_[k] = k < length_ ? from_[k] * spread(chirp_[k]) : Complex();
      kiss_.transform(from_.data(), to_.data());
      // Between two conjugations, a transform runs the other way.
      for (Int k = 0; k < padded_; ++k) from_[k] = std::conj(to_[k] * spectrum_[k]);
      kiss_.transform(from_.data(), to_.data());
      for (Int k = 0; k < length_; ++k) to_[k] = std::conj(to_[k]) * spread(chirp_[k]);
    }

    Int length_;
    bool inverse_;
    Int padded_;
    Kernel kiss_;
    std::vector<Complex> from_, to_, spectrum_;
    std::vector<Number> chirp_, half_turns_;
  };

  template <class From>
  static void whole(const Rows<From>& input, const Rows<Number>& output, bool inverse) {
    const Complex* z = Plan::of(input.size, inverse).transform([&](Int k) { return input[k]; });
    for (Int k = 0; k < output.size; ++k) output.set(k, z[k]);
  }

  static void transform(const Rows<Number>& input, const Rows<Number>& output, bool inverse) {
    whole(input, output, inverse);
  }

  /// Even and odd samples go through one transform of half the length, as real and imaginary parts.
  static void transform(const Rows<double>& input, const Rows<Number>& output, bool inverse) {
    if (input.size % 2 != 0) return whole(input, output, inverse);
    const Int n = input.size / 2;
    Plan& plan = Plan::of(n, inverse);
    const std::vector<Number>& turns = plan.half_turns();
    const Complex* z = plan.transform(
        [&](Int k) { return Complex(input[2 * k].real(), input[2 * k + 1].real()); });
    for (Int k = 1; k < n; ++k) {
      const Complex mirrored = std::conj(z[n - k]);
      output.set(k, Real(0.5) * (z[k] + mirrored - spread(turns[k]) * (z[k] - mirrored)));
    }
    output.set(0, z[0].real() + z[0].imag());
    output.set(n, z[0].real() - z[0].imag());
  }

  static void transform(const Rows<Number>& input, const Rows<double>& output, bool inverse) {
    const auto given = [&](Int k) {
      return k == 0 || 2 * k == output.size ? Complex(input[k].real()) : input[k];
    };
    if (const Int n = output.size; n % 2 != 0) {
      const Complex* z = Plan::of(n, inverse).transform([&](Int k) {
        return 2 * k < n ? given(k) : std::conj(given(n - k));
      });
      for (Int k = 0; k < n; ++k) output.set(k, z[k]);
      return;
    }
    const Int n = output.size / 2;
    Plan& plan = Plan::of(n, inverse);
    const std::vector<Number>& turns = plan.half_turns();
    const Complex* z = plan.transform([&](Int k) {
      const Complex own = given(k);
      const Complex mirrored = std::conj(given(n - k));
      return own + mirrored + spread(turns[k]) * (own - mirrored);
    });
    for (Int k = 0; k < n; ++k) {
      output.set(2 * k, z[k].real());
      output.set(2 * k + 1, z[k].imag());
    }
  }

  template <class From, class To>
  static void each_group(const triode_value& input, const triode_value& output, bool inverse) {
    const Int size = std::min(stack_size(input, 0), stack_size(output, 0));
    const Int rows = size > 0 ? stack_size(input, 1) : 0;
    const auto some = [&](Int begin, Int end) {
      for (Int row = begin * width; row < end * width; row += width)
        transform(Rows<From>(input, row, rows), Rows<To>(output, row, rows), inverse);
    };
    share_out((rows + width - 1) / width, 16.0 * size, some, true);
  }
};

/// Fourier::run() on vectors, which hold either four rows, or four parts of a row whose length is a
/// multiple of eight. Both need has_wide_vectors().
void fourier_by_rows(const triode_value& input, const triode_value& output, bool inverse);
void fourier_by_quarters(const triode_value& input, const triode_value& output, bool inverse);

}  // namespace triode::runtime

// The vector that lets KISS FFT transform four rows, or four parts of one, at once.

#ifdef TRIODE_KISSFFT

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <list>
#include <numbers>
#include <vector>

#include <triode/runtime.hpp>
#include "processor.hpp"

namespace triode::runtime {
namespace {

/// Its operations are not marked as wide, so that std::complex can inline them.
class Pack {
 public:
  Pack(double all = 0) : Pack(all, all, all, all) {}
  Pack(double a, double b, double c, double d) : values_{a, b, c, d} {}
  /// Not trivial, so that it is passed in memory, on which wide and narrow functions agree.
  Pack(const Pack& other) : values_(other.values_) {}  // NOLINT(modernize-use-equals-default)
  Pack& operator=(const Pack&) = default;

  double operator[](Int row) const { return values_[row]; }
  /// For KISS FFT's roots of unity, which are the same in every row.
  operator double() const { return values_[0]; }

  Pack& operator+=(const Pack& other) { return values_ += other.values_, *this; }
  Pack& operator-=(const Pack& other) { return values_ -= other.values_, *this; }
  Pack& operator*=(const Pack& other) { return values_ *= other.values_, *this; }
  friend Pack operator+(Pack a, const Pack& b) { return a += b; }
  friend Pack operator-(Pack a, const Pack& b) { return a -= b; }
  friend Pack operator*(Pack a, const Pack& b) { return a *= b; }
  friend Pack operator*(std::size_t a, const Pack& b) { return Pack(double(a)) * b; }
  friend Pack operator-(Pack a) { return a.values_ = -a.values_, a; }

  friend Pack exp(const Pack& x) { return std::exp(x[0]); }
  friend Pack cos(const Pack& x) { return std::cos(x[0]); }
  friend Pack sin(const Pack& x) { return std::sin(x[0]); }

 private:
  alignas(32) double values_ __attribute__((vector_size(32)));
};

}  // namespace
}  // namespace triode::runtime

TRIODE_BEGIN_WIDE_VECTORS
#include "fourier.hpp"

namespace triode::runtime {
namespace {

/// Transforms one row as the four that take every fourth element, and then combines them.
class Quarters {
 public:
  using Number = std::complex<double>;

  Quarters(Int length, bool inverse)
      : part_(length / 4),
        sign_(inverse ? 1 : -1),
        kiss_(part_, inverse),
        from_(part_),
        to_(part_) {
    const double turn = sign_ * 2 * std::numbers::pi / length;
    for (Int k = 0; k < part_; ++k) {
      const Number roots[] = {1, std::polar(1.0, turn * k), std::polar(1.0, turn * (2 * k)),
                              std::polar(1.0, turn * (3 * k))};
      roots_.push_back(pack(roots));
    }
  }

  void transform(const Number* input, Number* output) {
    for (Int k = 0; k < part_; ++k) from_[k] = pack(input + 4 * k);
    kiss_.transform(from_.data(), to_.data());
    for (Int k = 0; k < part_; ++k) {
      const std::complex<Pack> turned = to_[k] * roots_[k];
      const auto z = [&](Int part) { return Number(turned.real()[part], turned.imag()[part]); };
      const Number odd = z(1) - z(3);
      const Number across(-sign_ * odd.imag(), sign_ * odd.real());
      output[k] = (z(0) + z(2)) + (z(1) + z(3));
      output[k + part_] = (z(0) - z(2)) + across;
      output[k + 2 * part_] = (z(0) + z(2)) - (z(1) + z(3));
      output[k + 3 * part_] = (z(0) - z(2)) - across;
    }
  }

 private:
  static std::complex<Pack> pack(const Number* z) {
    return {{z[0].real(), z[1].real(), z[2].real(), z[3].real()},
            {z[0].imag(), z[1].imag(), z[2].imag(), z[3].imag()}};
  }

  Int part_;
  double sign_;
  kissfft<Pack> kiss_;
  std::vector<std::complex<Pack>> from_, to_, roots_;
};

}  // namespace
}  // namespace triode::runtime
TRIODE_END_WIDE_VECTORS

namespace triode::runtime {

void fourier_by_rows(const triode_value& input, const triode_value& output, bool inverse) {
  Fourier<Pack>::run(input, output, inverse);
}

void fourier_by_quarters(const triode_value& input, const triode_value& output, bool inverse) {
  Fourier<double, Quarters>::run(input, output, inverse);
}

}  // namespace triode::runtime

#endif

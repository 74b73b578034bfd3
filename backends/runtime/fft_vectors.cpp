// The vector that lets KISS FFT transform four rows at once.

#ifdef TRIODE_KISSFFT

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <list>
#include <numbers>
#include <vector>

#include "processor.hpp"
#include "routine.hpp"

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
TRIODE_END_WIDE_VECTORS

void triode::runtime::fourier_in_vectors(const triode_value& input, const triode_value& output,
                                         bool inverse) {
  Fourier<Pack>::run(input, output, inverse);
}

#endif

// Fourier transforms that fit in a core's cache, of one row in each lane of a vector.
//
// The algorithm is Cooley and Tukey's, in place and with mixed radices. Whoever loads a row puts
// each point at its place(), so no pass reorders anything.

#pragma once

#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "../vectors.hpp"

namespace triode::runtime::fourier {

/// Of numbers or of vectors.
template <class V>
struct Complex {
  V re, im;

  Complex operator+(const Complex& z) const { return {re + z.re, im + z.im}; }
  Complex operator-(const Complex& z) const { return {re - z.re, im - z.im}; }
  template <class U>
  Complex operator*(const Complex<U>& z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  template <class U>
  Complex scaled(U factor) const {
    return {re * factor, im * factor};
  }
  Complex conjugate() const { return {re, -im}; }
  /// Times -i.
  Complex turned() const { return {im, -re}; }
};

/// The roots of unity of one order, each as the product of two from short tables.
class Roots {
 public:
  Roots(Int order, bool inverse)
      : shift_(std::max(least_shift, static_cast<int>(std::bit_width<std::uint64_t>(order)) / 2)) {
    const auto root = [&](Int k) {
      return inverse ? exact(k, order) : exact(k, order).conjugate();
    };
    for (Int k = 0; k < std::min(order, Int{1} << shift_); ++k) fine_.push_back(root(k));
    for (Int k = 0; k < order; k += Int{1} << shift_) coarse_.push_back(root(k));
  }

  /// exp(-2 pi i k / order), or its conjugate for the inverse, where k is less than the order.
  template <class T>
  Complex<T> at(Int k) const {
    const Complex<double> z = coarse_[k >> shift_] * fine_[k & ((Int{1} << shift_) - 1)];
    return {static_cast<T>(z.re), static_cast<T>(z.im)};
  }

 private:
  static constexpr int least_shift = 10;

  /// The angle is reduced in integers, to an eighth of a turn either way.
  static Complex<double> exact(Int k, Int order) {
    const Int quarters = (8 * k + order) / (2 * order);
    const double angle = std::numbers::pi / 2 * double(4 * k - quarters * order) / double(order);
    Complex<double> z{std::cos(angle), std::sin(angle)};
    for (Int turn = 0; turn < quarters; ++turn) z = {-z.im, z.re};
    return z;
  }

  int shift_;
  std::vector<Complex<double>> coarse_, fine_;
};

/// A butterfly takes time in proportion to the square of its radix.
constexpr int largest_radix = 127;

/// The radices of a length's passes. Their product falls short of it if it has a larger prime
/// factor.
inline std::vector<int> radices_of(Int length) {
  std::vector<int> radices;
  const auto take = [&](int radix) {
    // Two passes of four are quicker than one of eight and one of two.
    for (; length % radix == 0 && (radix != 8 || length % 32 != 16); length /= radix)
      radices.push_back(radix);
  };
  for (const int radix : {8, 4, 2}) take(radix);
  for (int radix = 3; radix <= largest_radix; radix += 2) take(radix);
  return radices;
}

template <class T>
class Butterflies {
 public:
  Butterflies(Int length, bool inverse) : length_(length), inverse_(inverse), places_{0} {
    const Roots roots(length, inverse);
    Int span = 1;
    for (const int radix : radices_of(length)) {
      Pass& pass = passes_.emplace_back(Pass{radix, span, {}, {}});
      for (Int j = 1; j < span; ++j)
        for (int r = 1; r < radix; ++r)
          pass.twiddles.push_back(roots.at<T>(r * j * (length / (span * radix))));
      for (int r = 0; r < radix; ++r) {
        const Complex<T> root = roots.at<T>(r * (length / radix));
        pass.roots.push_back(inverse ? root : root.conjugate());
      }
      std::vector<int> places;
      for (const int place : places_)
        for (int r = 0; r < radix; ++r) places.push_back(static_cast<int>(r * span + place));
      places_ = std::move(places);
      span *= radix;
    }
  }

  Int length() const { return length_; }
  /// Where point k of the input goes.
  Int place(Int k) const { return places_[k]; }

  /// The first passes are all made on one block before the next, while it is in the nearest cache.
  template <int bytes>
  [[gnu::noinline]] void transform(Complex<Vector<T, bytes>>* points) const {
    constexpr Int largest_block = 256;
    with_vectors(Width<bytes>(), [&] {
      for (auto first = passes_.begin(), last = first; first != passes_.end(); first = last) {
        for (++last; last != passes_.end() && last->span * last->radix <= largest_block;) ++last;
        const Int block = last[-1].span * last[-1].radix;
        for (Int start = 0; start < length_; start += block)
          for (const Pass& pass : std::span(first, last)) run(pass, points + start, block);
      }
    });
  }

 private:
  /// It combines `radix` transforms of `span` points each.
  struct Pass {
    int radix;
    Int span;
    std::vector<Complex<T>> twiddles;
    /// exp(2 pi i r / radix)
    std::vector<Complex<T>> roots;
  };

  template <class Z>
  void run(const Pass& pass, Z* points, Int count) const {
    switch (pass.radix) {
      case 2: return run<2>(pass, points, count);
      case 3: return run<3>(pass, points, count);
      case 4: return run<4>(pass, points, count);
      case 5: return run<5>(pass, points, count);
      case 7: return run<7>(pass, points, count);
      case 8: return run<8>(pass, points, count);
      default: return run<0>(pass, points, count);
    }
  }

  /// `known` is the radix, or 0. The inverse of a butterfly is the same with its results reversed.
  template <int known, class Z>
  void run(const Pass& pass, Z* points, Int count) const {
    const int radix = known != 0 ? known : pass.radix;
    const Int span = pass.span;
    const Int origin = inverse_ ? radix * span : 0;
    const Int step = inverse_ ? -span : span;
    for (Z* group = points; group < points + count; group += radix * span) {
      const Complex<T>* twiddle = pass.twiddles.data();
      for (Z* at = group; at < group + span; ++at) {
        std::array<Z, known != 0 ? known : largest_radix> z;
        z[0] = *at;
#pragma GCC unroll 8
        for (int r = 1; r < radix; ++r) z[r] = at[r * span];
        if (at != group) {
#pragma GCC unroll 8
          for (int r = 1; r < radix; ++r) z[r] = z[r] * *twiddle++;
        }
        const auto give = [&](int q, const Z& value) {
          at[q == 0 ? 0 : origin + q * step] = value;
        };
        if constexpr (known == 0 || known % 2 != 0) {
          odd_butterfly(z, radix, pass.roots.data(), give);
        } else {
          butterfly(z, give);
        }
      }
    }
  }

  template <class Z, class Give>
  static void butterfly(const std::array<Z, 2>& z, const Give& give) {
    give(0, z[0] + z[1]), give(1, z[0] - z[1]);
  }

  template <class Z, class Give>
  static void butterfly(const std::array<Z, 4>& z, const Give& give) {
    butterfly(std::array{z[0] + z[2], z[1] + z[3]}, [&](int q, const Z& y) { give(2 * q, y); });
    butterfly(std::array{z[0] - z[2], (z[1] - z[3]).turned()},
              [&](int q, const Z& y) { give(2 * q + 1, y); });
  }

  template <class Z, class Give>
  static void butterfly(const std::array<Z, 8>& z, const Give& give) {
    const auto eighth = [](const Z& y) {
      return (y + y.turned()).scaled(T(std::numbers::sqrt2 / 2));
    };
    butterfly(std::array{z[0] + z[4], z[1] + z[5], z[2] + z[6], z[3] + z[7]},
              [&](int q, const Z& y) { give(2 * q, y); });
    butterfly(std::array{z[0] - z[4], eighth(z[1] - z[5]), (z[2] - z[6]).turned(),
                         eighth(z[3] - z[7]).turned()},
              [&](int q, const Z& y) { give(2 * q + 1, y); });
  }

  /// Points r and radix - r meet conjugate roots, so their sum and difference halve the work.
  template <class Z, std::size_t room, class Give>
  static void odd_butterfly(std::array<Z, room>& z, int radix, const Complex<T>* roots,
                            const Give& give) {
    Z total = z[0];
#pragma GCC unroll 3
    for (int r = 1; r <= radix / 2; ++r) {
      const Z sum = z[r] + z[radix - r];
      z[radix - r] = z[r] - z[radix - r];
      z[r] = sum;
      total = total + sum;
    }
    give(0, total);
#pragma GCC unroll 3
    for (int q = 1; q <= radix / 2; ++q) {
      Z even = z[0] + z[1].scaled(roots[q].re), odd = z[radix - 1].scaled(roots[q].im);
#pragma GCC unroll 2
      for (int r = 2, power = q; r <= radix / 2; ++r) {
        power += power + q < radix ? q : q - radix;
        even = even + z[r].scaled(roots[power].re);
        odd = odd + z[radix - r].scaled(roots[power].im);
      }
      give(q, even + odd.turned()), give(radix - q, even - odd.turned());
    }
  }

  Int length_;
  bool inverse_;
  std::vector<int> places_;
  std::vector<Pass> passes_;
};

}  // namespace triode::runtime::fourier

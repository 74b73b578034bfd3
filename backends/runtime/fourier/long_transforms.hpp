// Fourier transforms of one contiguous row, of any length, on vectors and threads.

#pragma once

#include <list>
#include <numeric>

#include "butterflies.hpp"

namespace triode::runtime::fourier {

/// In additions.
constexpr double work_per_point = 8;

/// The Plan(length, inverse). Each thread keeps its latest few, unless they are large.
template <class Plan>
std::shared_ptr<const Plan> planned(Int length, bool inverse) {
  constexpr std::size_t most_plans = 8;
  constexpr Int longest_kept = 1 << 16;
  if (length > longest_kept) return std::make_shared<const Plan>(length, inverse);
  thread_local std::list<std::pair<std::pair<Int, bool>, std::shared_ptr<const Plan>>> plans;
  for (const auto& [key, plan] : plans)
    if (key == std::pair(length, inverse)) return plan;
  plans.emplace_front(std::pair(length, inverse), std::make_shared<const Plan>(length, inverse));
  if (plans.size() > most_plans) plans.pop_back();
  return plans.front().second;
}

inline bool is_smooth(Int length) {
  for (const int radix : {2, 3, 5})
    while (length % radix == 0) length /= radix;
  for (int radix = 7; radix <= largest_radix && length > 1; radix += 2)
    while (length % radix == 0) length /= radix;
  return length == 1;
}

/// A matrix of complex numbers as a stack of rows.
struct Matrix {
  const void* data;
  std::array<Int, 2> shape, strides;

  triode_value stack() const { return {0, 2, data, shape.data(), strides.data(), nullptr, 0}; }
};

/// Calls group(first, points) for each vector of rows of a stack, with room for `length` points.
template <class T, int bytes, class Group>
void each_group(Int rows, Int length, const Group& group) {
  constexpr Int lanes = Rows<T, bytes>::lanes;
  const auto some = [&](Int begin, Int end) {
    const Buffer<Complex<Vector<T, bytes>>> points(length);
    for (Int k = begin; k < end; ++k) group(k * lanes, points.get());
  };
  share_out((rows + lanes - 1) / lanes, work_per_point * double(rows * length), some, true);
}

/// Reads pairs of numbers as points, each into the place that the butterflies expect it in.
template <class T, int bytes>
[[gnu::noinline]] void read_points(const Rows<T, bytes>& rows, Int count,
                                   const Butterflies<T>& plan, Complex<Vector<T, bytes>>* points) {
  with_vectors(Width<bytes>(), [&] {
    rows.read(2 * count, [&](Int k, const Vector<T, bytes>& number) {
      (&points[plan.place(k >> 1)].re)[k & 1] = number;
    });
  });
}

/// Writes every `step`-th of the vectors.
template <class T, int bytes>
[[gnu::noinline]] void write_numbers(const Rows<T, bytes>& rows, Int count,
                                     const Vector<T, bytes>* numbers, Int step = 1) {
  with_vectors(Width<bytes>(),
               [&] { rows.write(count, [&](Int k) { return numbers[k * step]; }); });
}

/// Bailey's four steps, for a smooth length. The row is a matrix whose columns are transformed,
/// twiddled and stored as rows. The columns of that are then transformed in place.
template <class T, int bytes>
class FourSteps {
 public:
  FourSteps(Int length, bool inverse)
      : down_(height_of(length), inverse),
        across_(length / down_.length(), inverse),
        roots_(length, inverse),
        lane_twiddles_(down_.length()) {
    for (Int k = 0; k < down_.length(); ++k) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Complex<T> root = roots_.at<T>(k * lane % length);
        lane_twiddles_[k].re[lane] = root.re, lane_twiddles_[k].im[lane] = root.im;
      }
    }
  }

  /// The two rows must not overlap.
  void transform(const Complex<T>* input, Complex<T>* output) const {
    const Int height = down_.length(), width = across_.length();
    const Matrix from{input, {width, height}, {1, width}};
    const Matrix between{output, {width, height}, {height, 1}};
    const Matrix to{output, {height, width}, {1, height}};
    each_group<T, bytes>(width, height, [&](Int first, Point* points) {
      read_points<T, bytes>({from.stack(), first, 2}, height, down_, points);
      down_.template transform<bytes>(points);
      with_vectors(Width<bytes>(), [&] {
        for (Int k = 1; k < height; ++k)
          points[k] = points[k] * (lane_twiddles_[k] * roots_.at<T>(k * first));
      });
      write_numbers<T, bytes>({between.stack(), first, 2}, 2 * height, &points->re);
    });
    each_group<T, bytes>(height, width, [&](Int first, Point* points) {
      const Rows<T, bytes> columns(to.stack(), first, 2);
      read_points(columns, width, across_, points);
      across_.template transform<bytes>(points);
      write_numbers(columns, 2 * width, &points->re);
    });
  }

 private:
  using Point = Complex<Vector<T, bytes>>;
  static constexpr int lanes = Rows<T, bytes>::lanes;

  /// Near the square root, and such that few lanes are left empty.
  static Int height_of(Int length) {
    const auto filled = [](Int rows) {
      const Int vectors = (rows + lanes - 1) / lanes;
      return double(rows) / double(vectors);
    };
    const auto cost = [&](Int height) {
      const Int width = length / height;
      return (1 / filled(height) + 1 / filled(width)) * (1 + double(width) / double(height) / 64);
    };
    Int best = 1;
    for (Int height = 2; height * height <= length; ++height)
      if (length % height == 0 && cost(height) < cost(best)) best = height;
    return best;
  }

  Butterflies<T> down_, across_;
  Roots roots_;
  Buffer<Point> lane_twiddles_;
};

/// Calls body(k) for each k below `count`.
template <class Body>
void each_point(Int count, const Body& body) {
  const auto some = [&](Int begin, Int end) {
    for (Int k = begin; k < end; ++k) body(k);
  };
  share_out(count, 2.0 * double(count), some, true);
}

/// Bluestein's algorithm, for any length: a convolution with a chirp, padded to a smooth length.
template <class T, int bytes>
class Chirp {
 public:
  Chirp(Int length, bool inverse)
      : length_(length),
        padded_(padded(length)),
        steps_(padded_, false),
        chirp_(length),
        spectrum_(padded_) {
    const Roots roots(2 * length, inverse);
    share_out(length, work_per_point * double(length), [&](Int begin, Int end) {
      Int square = static_cast<Int>(__int128_t{begin} * begin % (2 * length));
      for (Int k = begin; k < end; ++k) {
        chirp_[k] = roots.at<T>(square);
        square += square + 2 * k + 1 < 2 * length ? 2 * k + 1 : 2 * k + 1 - 2 * length;
      }
    });
    const Buffer<Complex<T>> filter(padded_);
    const T scale = T(1) / static_cast<T>(padded_);
    each_point(padded_, [&](Int k) {
      const Int distance = std::min(k, padded_ - k);
      filter[k] = distance < length ? chirp_[distance].conjugate().scaled(scale) : Complex<T>();
    });
    steps_.transform(filter.get(), spectrum_.get());
  }

  void transform(const Complex<T>* input, Complex<T>* output) const {
    const Buffer<Complex<T>> from(padded_), to(padded_);
    each_point(padded_,
               [&](Int k) { from[k] = k < length_ ? input[k] * chirp_[k] : Complex<T>(); });
    steps_.transform(from.get(), to.get());
    // Between two conjugations, a transform runs the other way.
    each_point(padded_, [&](Int k) { to[k] = (to[k] * spectrum_[k]).conjugate(); });
    steps_.transform(to.get(), from.get());
    each_point(length_, [&](Int k) { output[k] = from[k].conjugate() * chirp_[k]; });
  }

 private:
  /// The least power of two times a small odd number that holds the convolution.
  static Int padded(Int length) {
    Int best = std::numeric_limits<Int>::max();
    for (const Int odd : {1, 3, 5, 9, 15, 25})
      best = std::min<Int>(best, odd * std::bit_ceil<std::uint64_t>((2 * length + odd - 2) / odd));
    return best;
  }

  Int length_, padded_;
  FourSteps<T, bytes> steps_;
  Buffer<Complex<T>> chirp_, spectrum_;
};

/// The two rows must not overlap.
template <class T, int bytes>
void transform_long(const Complex<T>* input, Complex<T>* output, Int length, bool inverse) {
  is_smooth(length) ? planned<FourSteps<T, bytes>>(length, inverse)->transform(input, output)
                    : planned<Chirp<T, bytes>>(length, inverse)->transform(input, output);
}

}  // namespace triode::runtime::fourier

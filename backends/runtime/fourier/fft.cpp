// Fourier transforms along the last axis, in the precision of their operands.
//
// Many short rows go one to each lane of a vector, and any other row is transformed on its own. The
// choice depends on the shape and the processor, and never on the number of threads. The even and
// odd samples of a real row are the two parts of a complex row of half the length.

#include "long_transforms.hpp"

namespace triode::runtime::fourier {
namespace {

/// Frequencies k and n - k of a real row, from those of its samples in pairs, but twice as large.
/// With the root of the inverse transform, it goes the other way.
template <class Z, class T>
void untangle(Z& low, Z& high, const Complex<T>& root, bool to_pairs) {
  const Z sum = low + high.conjugate();
  const Z across = ((low - high.conjugate()) * root).turned();
  low = to_pairs ? sum - across : (sum + across).scaled(T(0.5));
  high = (to_pairs ? sum + across : (sum - across).scaled(T(0.5))).conjugate();
}

template <class T, int bytes>
class Transform {
 public:
  Transform(const triode_value& input, const triode_value& output, bool inverse)
      : input_(input),
        output_(output),
        inverse_(inverse),
        from_real_(input.dtype < c64),
        to_real_(output.dtype < c64),
        samples_((from_real_ ? input : output).shape[input.rank - 1]),
        in_pairs_((from_real_ || to_real_) && samples_ % 2 == 0),
        length_(in_pairs_ ? samples_ / 2 : samples_),
        roots_(in_pairs_ ? planned<Roots>(samples_, inverse) : nullptr) {}

  void run() const {
    const Int rows = stack_size(input_, 1);
    if (suits_lanes(rows)) {
      const auto plan = planned<Butterflies<T>>(length_, inverse_);
      return each_group<T, bytes>(rows, length_ + 1,
                                  [&](Int first, Point* points) { group(*plan, first, points); });
    }
    const auto some = [&](Int begin, Int end) {
      for (Int row = begin; row < end; ++row) alone(row);
    };
    // A few rows leave the threads to the steps within each.
    share_out(rows, rows < 2 * triode_threads() ? 0 : work_per_point * double(rows * length_),
              some);
  }

 private:
  using V = Vector<T, bytes>;
  using Point = Complex<V>;

  bool suits_lanes(Int rows) const {
    constexpr Int always = 48, if_contiguous = 1 << 11, if_strided = 1 << 15;
    const Int longest = 2 * rows < Rows<T, bytes>::lanes       ? always
                        : input_.strides[input_.rank - 1] == 1 ? if_contiguous
                                                               : if_strided;
    return length_ <= longest && is_smooth(length_);
  }

  /// Makes the points of the complex transform, at(k), from the first half of a spectrum. Its last
  /// frequency comes apart if the samples are paired.
  template <class At, class Z>
  void complete_spectrum(const At& at, const Z& last, Int begin, Int end) const {
    if (begin == 0) at(0) = in_pairs_ ? Z{at(0).re + last.re, at(0).re - last.re} : Z{at(0).re, {}};
    for (Int k = std::max<Int>(begin, 1); k < end; ++k) {
      if (!in_pairs_) {
        at(length_ - k) = at(k).conjugate();
        continue;
      }
      Z low = at(k), high = at(length_ - k);
      untangle(low, high, roots_->at<T>(k), true);
      at(k) = low, at(length_ - k) = high;
    }
  }

  /// Makes the spectrum of a real row from the transform of its pairs, with one more point.
  template <class Z>
  void separate_pairs(Z* points, Int begin, Int end) const {
    if (begin == 0) {
      points[length_] = Z{points->re - points->im, decltype(Z::im){}};
      *points = Z{points->re + points->im, points[length_].im};
    }
    for (Int k = std::max<Int>(begin, 1); k < end; ++k) {
      Z low = points[k], high = points[length_ - k];
      untangle(low, high, roots_->at<T>(k), false);
      points[k] = low, points[length_ - k] = high;
    }
  }

  void group(const Butterflies<T>& plan, Int first, Point* points) const {
    const Rows<T, bytes> from(input_, first, from_real_ ? 1 : 2);
    const Int half = length_ / 2 + 1;
    if (to_real_ || (from_real_ && !in_pairs_)) {
      with_vectors(Width<bytes>(), [&] {
        const auto at = [&](Int k) -> Point& { return points[k < length_ ? plan.place(k) : k]; };
        from.read(from_real_ ? samples_ : samples_ / 2 * 2 + 2, [&](Int k, const V& number) {
          from_real_ ? void(at(k) = Point{number, V{}}) : void((&at(k >> 1).re)[k & 1] = number);
        });
        if (to_real_) complete_spectrum(at, points[length_], 0, half);
      });
    } else {
      read_points(from, length_, plan, points);
    }
    plan.template transform<bytes>(points);
    if (from_real_ && in_pairs_)
      with_vectors(Width<bytes>(), [&] { separate_pairs(points, 0, half); });
    const int parts = to_real_ ? 1 : 2;
    write_numbers<T, bytes>({output_, first, parts}, output_.shape[output_.rank - 1] * parts,
                            &points->re, to_real_ && !in_pairs_ ? 2 : 1);
  }

  /// A row that is not already the points of the complex transform goes through a copy.
  void alone(Int row) const {
    using Z = Complex<T>;
    const auto on_halves = [&](const auto& some) {
      share_out(length_ / 2 + 1, work_per_point / 2 * double(length_), some, true);
    };
    const bool reads_copy = to_real_ || (from_real_ && !in_pairs_) ||
                            input_.strides[input_.rank - 1] != 1 || input_.data == output_.data;
    const bool writes_copy =
        output_.strides[output_.rank - 1] != 1 || (length_ == samples_ && (from_real_ || to_real_));
    const Buffer<Z> before(reads_copy ? length_ + 1 : 0), after(writes_copy ? length_ + 1 : 0);
    if (reads_copy) gather(row, before.get());
    if (to_real_)
      on_halves([&](Int begin, Int end) {
        complete_spectrum([&](Int k) -> Z& { return before[k]; }, before[length_], begin, end);
      });
    Z* result = writes_copy ? after.get() : start_of(output_, row);
    transform_long<T, bytes>(reads_copy ? before.get() : start_of(input_, row), result, length_,
                             inverse_);
    if (from_real_ && in_pairs_)
      on_halves([&](Int begin, Int end) { separate_pairs(result, begin, end); });
    if (writes_copy) scatter(result, row);
  }

  static Complex<T>* start_of(const triode_value& stack, Int row) {
    return stack.dtype < c64 ? reinterpret_cast<Complex<T>*>(stack_item<T>(stack, 1, row))
                             : stack_item<Complex<T>>(stack, 1, row);
  }

  void gather(Int row, Complex<T>* points) const {
    if (!from_real_) {
      const Lane<Complex<T>> given(input_, row);
      return each_point(given.size, [&](Int k) { points[k] = given[k]; });
    }
    const Lane<T> given(input_, row);
    each_point(length_, [&](Int k) {
      points[k] = in_pairs_ ? Complex<T>{given[2 * k], given[2 * k + 1]} : Complex<T>{given[k], 0};
    });
  }

  void scatter(const Complex<T>* points, Int row) const {
    if (!to_real_) {
      const Lane<Complex<T>> wanted(output_, row);
      return each_point(wanted.size, [&](Int k) { wanted[k] = points[k]; });
    }
    const Lane<T> wanted(output_, row);
    each_point(samples_, [&](Int k) { wanted[k] = (&points->re)[in_pairs_ ? k : 2 * k]; });
  }

  const triode_value &input_, &output_;
  bool inverse_, from_real_, to_real_;
  Int samples_;
  bool in_pairs_;
  /// Of the complex transform.
  Int length_;
  std::shared_ptr<const Roots> roots_;
};

void fft(std::string_view direction, Operands operands) {
  const triode_value &input = operands[0], &output = operands[1];
  if (stack_size(input, 0) == 0 || stack_size(output, 0) == 0) return;
  with_widest([&]<int bytes>(Width<bytes>) {
    input.dtype == f32 || input.dtype == c64
        ? Transform<float, bytes>(input, output, direction == "inverse").run()
        : Transform<double, bytes>(input, output, direction == "inverse").run();
  });
}

}  // namespace

TRIODE_ROUTINE(triode_fft, fft)

}  // namespace triode::runtime::fourier

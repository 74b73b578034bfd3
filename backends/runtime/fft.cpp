// Fourier transforms by KISS FFT, whose C++ form is a header.

#include <triode/runtime.hpp>

#ifdef TRIODE_KISSFFT

#include "fourier.hpp"
#include "processor.hpp"

namespace triode::runtime {

void fft(std::string_view direction, Operands operands) {
  // A plan for four rows is four times the size, so long ones would leave the cache.
  constexpr Int longest_by_rows = 1 << 12;
  const triode_value& input = operands[0];
  const triode_value& signal = operands[input.dtype == f64 ? 0 : 1];
  const Int length = signal.shape[signal.rank - 1];
  const Int rows = stack_size(input, 1);
  auto* run = Fourier<double>::run;
  if (has_wide_vectors() && length % 8 == 0 && (rows < 4 || length > longest_by_rows)) {
    run = fourier_by_quarters;
  } else if (has_wide_vectors() && rows > 1 && length <= 16 * longest_by_rows) {
    run = fourier_by_rows;
  }
  run(input, operands[1], direction == "inverse");
}

TRIODE_ROUTINE(triode_fft, fft)

}  // namespace triode::runtime

#endif

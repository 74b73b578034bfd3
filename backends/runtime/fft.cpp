// Fourier transforms by KISS FFT, whose C++ form is a header.

#include "routine.hpp"

#ifdef TRIODE_KISSFFT

#include "fourier.hpp"
#include "processor.hpp"

void triode::runtime::fft(std::string_view direction, Operands operands) {
  // A plan for vectors is four times the size, so long rows would leave the cache.
  constexpr Int longest_in_vectors = 1 << 16;
  const triode_value& input = operands[0];
  const bool vectors = has_wide_vectors() && stack_size(input, 1) > 1 &&
                       input.shape[input.rank - 1] <= longest_in_vectors;
  (vectors ? fourier_in_vectors : Fourier<double>::run)(input, operands[1], direction == "inverse");
}

#else

void triode::runtime::fft(std::string_view, Operands) {
  throw Failure{"RuntimeError", "this runtime was built without KISS FFT"};
}

#endif

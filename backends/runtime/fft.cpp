// Fourier transforms by KISS FFT, whose C++ form is a header.

#ifdef TRIODE_KISSFFT

#include <algorithm>
#include <atomic>
#include <kissfft/kissfft.hh>
#include <list>

#include <triode/runtime.h>

namespace {

using Int = triode_int;
using Complex = std::complex<double>;

/// In elements. Fewer take less time than waking a thread does.
constexpr Int parallel_size = 4096;

/// A plan has scratch memory of its own, so each thread keeps its latest few.
const kissfft<double>& plan(Int length, bool inverse) {
  constexpr std::size_t kept = 4;
  thread_local std::list<std::pair<std::pair<Int, bool>, kissfft<double>>> plans;
  for (const auto& [key, known] : plans)
    if (key == std::pair(length, inverse)) return known;
  if (plans.size() == kept) plans.pop_front();
  return plans.emplace_back(std::pair(length, inverse), kissfft<double>(length, inverse)).second;
}

/// Where the row with this number, counted in row-major order, starts.
Complex* row(const triode_value& array, Int number) {
  auto* start = static_cast<Complex*>(const_cast<void*>(array.data));
  for (int axis = array.rank - 2; axis >= 0; number /= array.shape[axis--])
    start += number % array.shape[axis] * array.strides[axis];
  return start;
}

struct Job {
  const triode_value& input;
  const triode_value& output;
  bool inverse;
  mutable std::atomic<bool> failed{false};

  void run(Int begin, Int end) const {
    const int last = input.rank - 1;
    const Int length = input.shape[last];
    std::vector<Complex> from(length);
    std::vector<Complex> to(length);
    for (Int number = begin; number < end; ++number) {
      const Complex* source = row(input, number);
      for (Int k = 0; k < length; ++k) from[k] = source[k * input.strides[last]];
      plan(length, inverse).transform(from.data(), to.data());
      Complex* target = row(output, number);
      for (Int k = 0; k < length; ++k) target[k * output.strides[last]] = to[k];
    }
  }
};

}  // namespace

int triode_fft(const triode_value* input, const triode_value* output, int inverse) {
  Int size = 1;
  for (int axis = 0; axis < input->rank; ++axis) size *= std::max<Int>(input->shape[axis], 0);
  if (size == 0) return 1;
  const Job job{*input, *output, inverse != 0};
  const auto body = [](const void* closure, Int begin, Int end) {
    const auto& shared = *static_cast<const Job*>(closure);
    try {
      shared.run(begin, end);
    } catch (const std::bad_alloc&) {
      shared.failed = true;
    }
  };
  const Int rows = size / input->shape[input->rank - 1];
  size < parallel_size ? body(&job, 0, rows) : triode_parallel(rows, 1, body, &job);
  return job.failed ? 0 : 1;
}

#endif

// Fourier transforms along the last axis by cuFFT, on dense rows.

#include <cufft.h>

#include <list>
#include <mutex>

#include "compute.hpp"
#include "driver.hpp"
#include "routines.hpp"

namespace triode::cuda::detail {
namespace {

constexpr std::size_t most_plans = 16;

const Library& cufft() {
  static const Library library(toolkit_files("libcufft", CUFFT_VER_MAJOR),
                               "cuFFT from the CUDA Toolkit for numpy.fft");
  return library;
}

#define TRIODE_FFT(name, ...) \
  check_status((Current(), TRIODE_SYMBOL(cufft(), name)(__VA_ARGS__)), #name)

void check_status(cufftResult status, const char* call) {
  if (status != CUFFT_SUCCESS)
    raise(status == CUFFT_ALLOC_FAILED ? "MemoryError" : "CudaError",
          format("{} failed with status {}", call, static_cast<int>(status)));
}

/// Its workspace comes from the pool for each use, so a plan that is kept holds little memory.
struct Plan {
  using Key = std::tuple<cufftType, long long, long long>;

  Key key;
  cufftHandle handle = 0;
  std::size_t workspace = 0;

  explicit Plan(Key wanted) : key(std::move(wanted)) {
    auto [type, length, rows] = key;
    TRIODE_FFT(cufftCreate, &handle);
    try {
      TRIODE_FFT(cufftSetAutoAllocation, handle, 0);
      TRIODE_FFT(cufftMakePlanMany64, handle, 1, &length, nullptr, 1, 0, nullptr, 1, 0, type, rows,
                 &workspace);
    } catch (const Error&) {
      destroy();
      throw;
    }
  }

  void destroy() const {
    Stream().synchronize();
    TRIODE_FFT(cufftDestroy, handle);
  }
};

void execute(const Array& from, const Array& to, bool inverse) {
  const bool single = real_type(from.dtype) == DType::f32;
  const cufftType type = is_float(from.dtype) ? (single ? CUFFT_R2C : CUFFT_D2Z)
                         : is_float(to.dtype) ? (single ? CUFFT_C2R : CUFFT_Z2D)
                                              : (single ? CUFFT_C2C : CUFFT_Z2Z);
  const Plan::Key key{type, (is_float(from.dtype) ? from : to).shape.back(),
                      to.size() / to.shape.back()};

  static std::mutex mutex;
  static std::list<Plan> plans;
  const std::lock_guard lock(mutex);
  const auto known = std::ranges::find(plans, key, &Plan::key);
  if (known != plans.end()) {
    plans.splice(plans.begin(), plans, known);
  } else {
    try {
      plans.emplace_front(key);
    } catch (const Error&) {
      // Without memory, planning may fail with any status.
      if (pool_usage().idle == 0) throw;
      trim_pool();
      plans.emplace_front(key);
    }
  }
  if (plans.size() > most_plans) {
    const Plan oldest = plans.back();
    plans.pop_back();
    oldest.destroy();
  }

  const cufftHandle plan = plans.front().handle;
  const auto workspace = allocate(plans.front().workspace);
  TRIODE_FFT(cufftSetWorkArea, plan, workspace.get());
  using C = cufftComplex;
  using Z = cufftDoubleComplex;
  const int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
  switch (type) {
    case CUFFT_R2C: return TRIODE_FFT(cufftExecR2C, plan, from.as<float>(), to.as<C>());
    case CUFFT_C2R: return TRIODE_FFT(cufftExecC2R, plan, from.as<C>(), to.as<float>());
    case CUFFT_C2C: return TRIODE_FFT(cufftExecC2C, plan, from.as<C>(), to.as<C>(), direction);
    case CUFFT_D2Z: return TRIODE_FFT(cufftExecD2Z, plan, from.as<double>(), to.as<Z>());
    case CUFFT_Z2D: return TRIODE_FFT(cufftExecZ2D, plan, from.as<Z>(), to.as<double>());
    case CUFFT_Z2Z: return TRIODE_FFT(cufftExecZ2Z, plan, from.as<Z>(), to.as<Z>(), direction);
  }
}

bool has_dense_rows(const Array& array) {
  std::int64_t stride = 1;
  for (int axis = array.rank() - 1; axis >= 0; stride *= array.shape[axis--])
    if (array.shape[axis] > 1 && array.strides[axis] != stride) return false;
  return is_aligned(array, size_of(DType::c128));
}

void copy_conjugated(const Array& to, const Array& from, bool conjugated) {
  compute(to, {from}, [&](const auto& x) { return conjugated ? conjugate(x[0]) : x[0]; });
}

/// NumPy ignores the imaginary part of a frequency that is its own mirror. cuFFT needs it zero.
void make_real(const Array& spectrum, std::int64_t frequency) {
  Array column = spectrum;
  column.data = spectrum.as<char>() + frequency * size_of(spectrum.dtype);
  column.shape.back() = 1;
  compute(column, {column}, [](const auto& x) { return Expr(Prim::real, x); });
}

}  // namespace

/// cuFFT's real transforms each go one way. The other way is the same with the spectrum conjugated.
void fft(bool inverse, Operands operands) {
  const Array& input = operands[0];
  const Array& output = operands[1];
  if (output.size() == 0) return;
  const bool to_real = is_float(output.dtype);
  // A transform to reals overwrites its input.
  const bool copies = to_real || !has_dense_rows(input);
  const Array from = copies ? empty(input.dtype, input.shape) : input;
  if (copies) copy_conjugated(from, input, to_real && !inverse);
  if (to_real) make_real(from, 0);
  if (to_real && output.shape.back() % 2 == 0) make_real(from, output.shape.back() / 2);

  const Array to = has_dense_rows(output) ? output : empty(output.dtype, output.shape);
  execute(from, to, inverse);
  const bool conjugated = is_float(input.dtype) && inverse;
  if (conjugated || to.data != output.data) copy_conjugated(output, to, conjugated);
}

}  // namespace triode::cuda::detail

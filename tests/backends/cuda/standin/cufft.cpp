// cuFFT's batched transforms of dense rows as its manual gives them, summed term by term.

#include <cufft.h>

#include <complex>
#include <cstring>
#include <map>
#include <numbers>

#include "standin.hpp"

namespace {
using namespace standin;
using Complex = std::complex<double>;

constexpr std::size_t workspace_bytes = 1000;

struct Plan {
  cufftType type{};
  long long length = 0, rows = 0;
  bool allocates = true;
  void* workspace = nullptr;
};

std::map<cufftHandle, Plan> plans;

std::vector<Complex> transformed(const std::vector<Complex>& row, int sign) {
  const std::size_t n = row.size();
  std::vector<Complex> roots(n);
  std::vector<Complex> result(n);
  for (std::size_t k = 0; k < n; ++k)
    roots[k] = std::polar(
        1.0, sign * 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
  for (std::size_t k = 0; k < n; ++k)
    for (std::size_t j = 0; j < n; ++j) result[k] += row[j] * roots[j * k % n];
  return result;
}

template <class From, class To>
cufftResult execute(cufftHandle handle, cufftType type, From* from, To* to, int sign) {
  const auto lock = enter();
  if (admit() != CUDA_SUCCESS) return CUFFT_EXEC_FAILED;
  ++standin_state.library_calls;
  const Plan plan = plans.at(handle);
  const long long n = plan.length;
  constexpr bool to_real = std::is_floating_point_v<To>;
  const long long taken = to_real ? n / 2 + 1 : n;
  const long long given = std::is_floating_point_v<From> ? n / 2 + 1 : n;
  const auto fits = [&](const auto* data, long long length) {
    return reinterpret_cast<std::uintptr_t>(data) % std::max(sizeof(From), sizeof(To)) == 0 &&
           is_on_device(data, plan.rows * length * sizeof *data);
  };
  if (plan.type != type || !fits(from, taken) || !fits(to, given) ||
      (!plan.allocates && !is_on_device(plan.workspace, workspace_bytes)))
    return fault(CUDA_SUCCESS, "a transform does not fit its plan"), CUFFT_INVALID_VALUE;
  enqueue([=] {
    for (long long r = 0; r < plan.rows; ++r) {
      std::vector<Complex> row(from + r * taken, from + (r + 1) * taken);
      if (to_real && (row[0].imag() != 0 || (n % 2 == 0 && row.back().imag() != 0)))
        fault(CUDA_SUCCESS, "the input of a transform to reals is not Hermitian");
      while (std::ssize(row) < n) row.push_back(std::conj(row[n - row.size()]));
      row = transformed(row, sign);
      for (long long k = 0; k < given; ++k) {
        if constexpr (to_real) {
          to[r * given + k] = static_cast<To>(row[k].real());
        } else {
          to[r * given + k] = To(row[k]);
        }
      }
    }
    if (to_real) std::memset(static_cast<void*>(from), poison, plan.rows * taken * sizeof(From));
  });
  return CUFFT_SUCCESS;
}

Complex* complex(cufftDoubleComplex* data) { return reinterpret_cast<Complex*>(data); }
std::complex<float>* complex(cufftComplex* data) {
  return reinterpret_cast<std::complex<float>*>(data);
}

}  // namespace

cufftResult cufftCreate(cufftHandle* handle) {
  const auto lock = enter();
  plans[*handle = plans.empty() ? 1 : plans.rbegin()->first + 1] = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle) {
  const auto lock = enter();
  return plans.erase(handle) == 1 ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  const auto lock = enter();
  plans.at(handle).allocates = allocates != 0;
  return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* workspace) {
  const auto lock = enter();
  plans.at(handle).workspace = workspace;
  return CUFFT_SUCCESS;
}

/// Without embeddings, the strides and distances are ignored and the rows are dense.
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* n, long long* inembed,
                                long long, long long, long long* onembed, long long, long long,
                                cufftType type, long long batch, size_t* workSize) {
  const auto lock = enter();
  if (rank != 1 || inembed != nullptr || onembed != nullptr) return CUFFT_NOT_SUPPORTED;
  if (!has_library_room()) return CUFFT_INTERNAL_ERROR;
  if (*n < 1 || batch < 1) return CUFFT_INVALID_SIZE;
  plans.at(handle) = {type, *n, batch, plans.at(handle).allocates};
  *workSize = workspace_bytes;
  return CUFFT_SUCCESS;
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleComplex* to,
                         int sign) {
  return execute(plan, CUFFT_Z2Z, complex(from), complex(to), sign);
}

cufftResult cufftExecD2Z(cufftHandle plan, double* from, cufftDoubleComplex* to) {
  return execute(plan, CUFFT_D2Z, from, complex(to), CUFFT_FORWARD);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* from, double* to) {
  return execute(plan, CUFFT_Z2D, complex(from), to, CUFFT_INVERSE);
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* from, cufftComplex* to, int sign) {
  return execute(plan, CUFFT_C2C, complex(from), complex(to), sign);
}

cufftResult cufftExecR2C(cufftHandle plan, float* from, cufftComplex* to) {
  return execute(plan, CUFFT_R2C, from, complex(to), CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* from, float* to) {
  return execute(plan, CUFFT_C2R, complex(from), to, CUFFT_INVERSE);
}

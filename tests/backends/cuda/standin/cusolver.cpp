// cuSOLVER's dense routines. Its manual gives each the meaning of LAPACK's routine of that name, on
// device memory, with 64-bit pivots and a verdict that is left on the device.

#include <cusolverDn.h>
#include <dlfcn.h>

#include <algorithm>
#include <complex>
#include <cstring>

#include "standin.hpp"

namespace {
using namespace standin;

constexpr std::size_t device_bytes = 4000;
constexpr std::size_t host_bytes = 100;

const void* address(const int& value) { return &value; }
const void* address(const void* pointer) { return pointer; }

template <class... Args>
void lapack(cudaDataType type, const char* real, const char* complex, const Args&... args) {
  static void* const library = dlopen("libopenblas.so.0", RTLD_NOW);
  void* entry = dlsym(library, type == CUDA_R_64F ? real : complex);
  using Entry = void(decltype(address(args))..., std::size_t, std::size_t);
  reinterpret_cast<Entry*>(entry)(address(args)..., 1, 1);
}

/// Ample for any of the routines on a matrix of this many rows or columns.
struct Work {
  int size;
  std::vector<std::complex<double>> elements = std::vector<std::complex<double>>(size);

  explicit Work(int64_t n) : size(static_cast<int>(2 * n * n + 70 * n + 10)) {}
  const void* data() const { return elements.data(); }
};

bool holds(cudaDataType type, const void* data, int64_t rows, int64_t columns, int64_t leading) {
  const std::size_t width = type == CUDA_R_64F ? 8 : 16;
  return (type == CUDA_R_64F || type == CUDA_C_64F) && rows > 0 && columns > 0 && leading >= rows &&
         is_on_device(data, ((columns - 1) * leading + rows) * width);
}

bool has_room(void* on_device, size_t device_size, void* on_host, size_t host_size) {
  return device_size >= device_bytes && is_on_device(on_device, device_size) &&
         host_size >= host_bytes && !is_on_device(on_host, host_size);
}

cusolverStatus_t submit(bool valid, int* verdict, std::function<void()> work) {
  const auto lock = enter();
  if (admit() != CUDA_SUCCESS) return CUSOLVER_STATUS_EXECUTION_FAILED;
  if (!valid || !is_on_device(verdict, sizeof *verdict))
    return fault(CUDA_SUCCESS, "a factorisation's operands do not fit"),
           CUSOLVER_STATUS_INVALID_VALUE;
  if (!has_library_room()) return CUSOLVER_STATUS_ALLOC_FAILED;
  ++standin_state.library_calls;
  enqueue(std::move(work));
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t room(size_t* on_device, size_t* on_host) {
  *on_device = device_bytes, *on_host = host_bytes;
  return CUSOLVER_STATUS_SUCCESS;
}

const char* triangle(cublasFillMode_t mode) { return mode == CUBLAS_FILL_MODE_LOWER ? "L" : "U"; }

cusolverStatus_t reflect(cudaDataType type, int m, int n, int k, void* a, int lda, const void* tau,
                         void* work, int size, int* info) {
  const bool valid = m >= n && n >= k && holds(type, a, m, n, lda) && holds(type, tau, k, 1, k) &&
                     size >= n && holds(type, work, size, 1, size);
  return submit(valid, info, [=] {
    lapack(type, "dorgqr_", "zungqr_", m, n, k, a, lda, tau, work, size, info);
  });
}

}  // namespace

using Handle = cusolverDnHandle_t;
using Params = cusolverDnParams_t;
using Status = cusolverStatus_t;
using Type = cudaDataType;

Status cusolverDnCreate(Handle* handle) {
  *handle = reinterpret_cast<Handle>(&standin_state);
  return has_context() ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_NOT_INITIALIZED;
}

Status cusolverDnCreateParams(Params* params) {
  *params = reinterpret_cast<Params>(&standin_state);
  return CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnXgetrf_bufferSize(Handle, Params, int64_t, int64_t, Type, const void*, int64_t,
                                   Type, size_t* on_device, size_t* on_host) {
  return room(on_device, on_host);
}

Status cusolverDnXgetrf(Handle, Params, int64_t m, int64_t n, Type type, void* a, int64_t lda,
                        int64_t* pivots, Type compute, void* d, size_t ds, void* h, size_t hs,
                        int* info) {
  const bool valid = type == compute && holds(type, a, m, n, lda) && has_room(d, ds, h, hs) &&
                     is_on_device(pivots, std::min(m, n) * sizeof *pivots);
  return submit(valid, info, [=] {
    const std::vector<int> rows(std::min(m, n));
    lapack(type, "dgetrf_", "zgetrf_", int(m), int(n), a, int(lda), rows.data(), info);
    std::ranges::copy(rows, pivots);
  });
}

Status cusolverDnXgetrs(Handle, Params, cublasOperation_t operation, int64_t n, int64_t count,
                        Type type, const void* a, int64_t lda, const int64_t* pivots, Type other,
                        void* b, int64_t ldb, int* info) {
  const bool valid = operation == CUBLAS_OP_N && type == other && holds(type, a, n, n, lda) &&
                     holds(type, b, n, count, ldb) && is_on_device(pivots, n * sizeof *pivots);
  return submit(valid, info, [=] {
    const std::vector<int> rows(pivots, pivots + n);
    lapack(type, "dgetrs_", "zgetrs_", "N", int(n), int(count), a, int(lda), rows.data(), b,
           int(ldb), info);
  });
}

Status cusolverDnXpotrf_bufferSize(Handle, Params, cublasFillMode_t, int64_t, Type, const void*,
                                   int64_t, Type, size_t* on_device, size_t* on_host) {
  return room(on_device, on_host);
}

Status cusolverDnXpotrf(Handle, Params, cublasFillMode_t mode, int64_t n, Type type, void* a,
                        int64_t lda, Type compute, void* d, size_t ds, void* h, size_t hs,
                        int* info) {
  return submit(type == compute && holds(type, a, n, n, lda) && has_room(d, ds, h, hs), info, [=] {
    lapack(type, "dpotrf_", "zpotrf_", triangle(mode), int(n), a, int(lda), info);
  });
}

Status cusolverDnXgeqrf_bufferSize(Handle, Params, int64_t, int64_t, Type, const void*, int64_t,
                                   Type, const void*, Type, size_t* on_device, size_t* on_host) {
  return room(on_device, on_host);
}

Status cusolverDnXgeqrf(Handle, Params, int64_t m, int64_t n, Type type, void* a, int64_t lda,
                        Type other, void* tau, Type compute, void* d, size_t ds, void* h, size_t hs,
                        int* info) {
  const bool valid = type == other && type == compute && holds(type, a, m, n, lda) &&
                     holds(type, tau, std::min(m, n), 1, m) && has_room(d, ds, h, hs);
  return submit(valid, info, [=] {
    const Work work(n);
    lapack(type, "dgeqrf_", "zgeqrf_", int(m), int(n), a, int(lda), tau, work.data(), work.size,
           info);
  });
}

Status cusolverDnDorgqr_bufferSize(Handle, int, int n, int, const double*, int, const double*,
                                   int* size) {
  return *size = n + 7, CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnZungqr_bufferSize(Handle, int, int n, int, const cuDoubleComplex*, int,
                                   const cuDoubleComplex*, int* size) {
  return *size = n + 7, CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnDorgqr(Handle, int m, int n, int k, double* a, int lda, const double* tau,
                        double* work, int size, int* info) {
  return reflect(CUDA_R_64F, m, n, k, a, lda, tau, work, size, info);
}

Status cusolverDnZungqr(Handle, int m, int n, int k, cuDoubleComplex* a, int lda,
                        const cuDoubleComplex* tau, cuDoubleComplex* work, int size, int* info) {
  return reflect(CUDA_C_64F, m, n, k, a, lda, tau, work, size, info);
}

Status cusolverDnXsyevd_bufferSize(Handle, Params, cusolverEigMode_t, cublasFillMode_t, int64_t,
                                   Type, const void*, int64_t, Type, const void*, Type,
                                   size_t* on_device, size_t* on_host) {
  return room(on_device, on_host);
}

Status cusolverDnXsyevd(Handle, Params, cusolverEigMode_t job, cublasFillMode_t mode, int64_t n,
                        Type type, void* a, int64_t lda, Type real, void* values, Type compute,
                        void* d, size_t ds, void* h, size_t hs, int* info) {
  const bool valid = real == CUDA_R_64F && type == compute && holds(type, a, n, n, lda) &&
                     holds(real, values, n, 1, n) && has_room(d, ds, h, hs);
  return submit(valid, info, [=] {
    const Work work(n), reals(n), integers(n);
    const auto run = [&](const auto&... rest) {
      lapack(type, "dsyevd_", "zheevd_", job == CUSOLVER_EIG_MODE_VECTOR ? "V" : "N",
             triangle(mode), int(n), a, int(lda), values, work.data(), work.size, rest...,
             integers.data(), integers.size, info);
    };
    type == CUDA_R_64F ? run() : run(reals.data(), reals.size);
  });
}

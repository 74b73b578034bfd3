// cuBLAS's gemm as its manual gives it: C = alpha op(A) op(B) + beta C, with matrices by columns.

#include <cublas_v2.h>

#include <complex>

#include "standin.hpp"

namespace {
using namespace standin;

struct Matrices {
  const void* data;
  cublasOperation_t operation;
  int64_t rows, columns;  ///< After the operation.
  int64_t leading, stride;

  int64_t position(int64_t which, int64_t i, int64_t j) const {
    return which * stride + (operation == CUBLAS_OP_N ? i + j * leading : j + i * leading);
  }

  bool fit(int64_t count, std::size_t width) const {
    const int64_t stored_rows = operation == CUBLAS_OP_N ? rows : columns;
    return leading >= std::max<int64_t>(stored_rows, 1) && stride >= 0 &&
           operation != CUBLAS_OP_C && reinterpret_cast<std::uintptr_t>(data) % width == 0 &&
           is_on_device(data, (position(count - 1, rows - 1, columns - 1) + 1) * width);
  }
};

template <class T>
cublasStatus_t multiply(const void* alpha, Matrices a, Matrices b, const void* beta, Matrices c,
                        int64_t count) {
  if (!a.fit(count, sizeof(T)) || !b.fit(count, sizeof(T)) || !c.fit(count, sizeof(T)))
    return fault(CUDA_SUCCESS, "gemm's operands do not fit"), CUBLAS_STATUS_INVALID_VALUE;
  enqueue([=, scale = *static_cast<const T*>(alpha), keep = *static_cast<const T*>(beta)] {
    for (int64_t which = 0; which < count; ++which) {
      for (int64_t j = 0; j < c.columns; ++j) {
        for (int64_t i = 0; i < c.rows; ++i) {
          T total = 0;
          for (int64_t k = 0; k < a.columns; ++k)
            total += static_cast<const T*>(a.data)[a.position(which, i, k)] *
                     static_cast<const T*>(b.data)[b.position(which, k, j)];
          T& target = static_cast<T*>(const_cast<void*>(c.data))[c.position(which, i, j)];
          target = scale * total + (keep == T(0) ? T(0) : keep * target);
        }
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = reinterpret_cast<cublasHandle_t>(&standin_state);
  return has_context() ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int64_t m, int64_t n,
    int64_t k, const void* alpha, const void* A, cudaDataType Atype, int64_t lda, long long strideA,
    const void* B, cudaDataType Btype, int64_t ldb, long long strideB, const void* beta, void* C,
    cudaDataType Ctype, int64_t ldc, long long strideC, int64_t batchCount,
    cublasComputeType_t computeType, cublasGemmAlgo_t) {
  const auto lock = enter();
  if (handle == nullptr || admit() != CUDA_SUCCESS) return CUBLAS_STATUS_EXECUTION_FAILED;
  if (!has_library_room()) return CUBLAS_STATUS_ALLOC_FAILED;
  ++standin_state.library_calls;
  const bool single = Ctype == CUDA_R_32F || Ctype == CUDA_C_32F;
  if (Atype != Ctype || Btype != Ctype ||
      computeType != (single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto run = Ctype == CUDA_R_32F   ? multiply<float>
                   : Ctype == CUDA_R_64F ? multiply<double>
                   : Ctype == CUDA_C_32F ? multiply<std::complex<float>>
                                         : multiply<std::complex<double>>;
  return run(alpha, {A, transa, m, k, lda, strideA}, {B, transb, k, n, ldb, strideB}, beta,
             {C, CUBLAS_OP_N, m, n, ldc, strideC}, batchCount);
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t transa,
                               cublasOperation_t transb, int64_t m, int64_t n, int64_t k,
                               const void* alpha, const void* A, cudaDataType Atype, int64_t lda,
                               const void* B, cudaDataType Btype, int64_t ldb, const void* beta,
                               void* C, cudaDataType Ctype, int64_t ldc,
                               cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
  return cublasGemmStridedBatchedEx_64(handle, transa, transb, m, n, k, alpha, A, Atype, lda, 0, B,
                                       Btype, ldb, 0, beta, C, Ctype, ldc, 0, 1, computeType, algo);
}

// Matrix products by cuBLAS.
//
// cuBLAS reads columns. A row-major matrix is its transpose to it, so a row-major c = a b is asked
// for as c' = b' a', and nothing is copied unless an operand has no unit stride.

#include <cublas_v2.h>

#include <mutex>

#include "driver.hpp"
#include "routines.hpp"

namespace triode::cuda::detail {
namespace {

const Library& cublas() {
  static const Library library(toolkit_files("libcublas", CUBLAS_VER_MAJOR),
                               "cuBLAS from the CUDA Toolkit for matrix products");
  return library;
}

#define TRIODE_BLAS(name, ...) \
  check_status((Current(), TRIODE_SYMBOL(cublas(), name)(__VA_ARGS__)), #name)

void check_status(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS)
    raise(status == CUBLAS_STATUS_ALLOC_FAILED ? "MemoryError" : "CudaError",
          format("{} failed with status {}", call, static_cast<int>(status)));
}

Array as_stack(Array matrix) {
  if (matrix.rank() == 3) return matrix;
  matrix.shape.insert(matrix.shape.begin(), 1);
  matrix.strides.insert(matrix.strides.begin(), 0);
  return matrix;
}

Array transposed(Array stack) {
  std::swap(stack.shape[1], stack.shape[2]);
  std::swap(stack.strides[1], stack.strides[2]);
  return stack;
}

/// The distance between columns, if cuBLAS can read the matrices by columns.
std::optional<std::int64_t> leading(const Array& stack) {
  const std::int64_t rows = stack.shape[1];
  const std::int64_t distance = stack.shape[2] == 1 ? rows : stack.strides[2];
  const bool fits = (rows == 1 || stack.strides[1] == 1) && distance >= rows &&
                    (stack.shape[0] == 1 || stack.strides[0] >= 0) &&
                    is_aligned(stack, size_of(stack.dtype));
  return fits ? std::optional(distance) : std::nullopt;
}

struct Factor {
  Array stack;
  cublasOperation_t operation = CUBLAS_OP_N;

  explicit Factor(const Array& given) : stack(given) {
    if (leading(given)) return;
    if (leading(transposed(given))) {
      stack = transposed(given);
      operation = CUBLAS_OP_T;
      return;
    }
    stack = empty(given.dtype, given.shape, {0, 2, 1});
    assign(stack, given);
  }
};

void multiply(const Array& left, const Array& right, const Array& c) {
  const Factor a(left);
  const Factor b(right);
  std::array<double, 2> one{};
  std::array<double, 2> zero{};
  Scalar::of(1.0).cast(c.dtype).store(one.data());
  const cudaDataType type = library_type(c.dtype);
  const auto precision = real_type(c.dtype) == DType::f32 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;

  // One handle serves every thread, since all its work goes to one stream.
  static std::mutex mutex;
  static cublasHandle_t handle = nullptr;
  const std::lock_guard lock(mutex);
  // Without memory this may fail with any status, so the pool makes room beforehand.
  if (handle == nullptr) trim_pool(), TRIODE_BLAS(cublasCreate, &handle);
  if (c.shape[0] == 1)
    return TRIODE_BLAS(cublasGemmEx_64, handle, a.operation, b.operation, c.shape[1], c.shape[2],
                       left.shape[2], one.data(), a.stack.data, type, *leading(a.stack),
                       b.stack.data, type, *leading(b.stack), zero.data(), c.data, type,
                       *leading(c), precision, CUBLAS_GEMM_DEFAULT);
  TRIODE_BLAS(cublasGemmStridedBatchedEx_64, handle, a.operation, b.operation, c.shape[1],
              c.shape[2], left.shape[2], one.data(), a.stack.data, type, *leading(a.stack),
              a.stack.strides[0], b.stack.data, type, *leading(b.stack), b.stack.strides[0],
              zero.data(), c.data, type, *leading(c), c.strides[0], c.shape[0], precision,
              CUBLAS_GEMM_DEFAULT);
}

}  // namespace

void matmul(Operands operands) {
  const Array a = as_stack(operands[0]);
  const Array b = as_stack(operands[1]);
  const Array c = as_stack(operands[2]);
  if (c.size() == 0) return;
  if (a.size() == 0) return assign(c, 0);
  if (leading(c)) return multiply(a, b, c);
  if (leading(transposed(c))) return multiply(transposed(b), transposed(a), transposed(c));
  const Array product = empty(c.dtype, c.shape, {0, 2, 1});
  multiply(a, b, product);
  assign(c, product);
}

}  // namespace triode::cuda::detail

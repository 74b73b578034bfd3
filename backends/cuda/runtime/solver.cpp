// Factorisations of one matrix by cuSOLVER, with the operands of the nodes of those names.
//
// cuSOLVER overwrites its matrices and reads them by columns, so each is copied into that order.

#include <cusolverDn.h>

#include <mutex>
#include <numeric>

#include "compute.hpp"
#include "driver.hpp"
#include "routines.hpp"

namespace triode::cuda::detail {
namespace {

const Library& cusolver() {
  static const Library library(toolkit_files("libcusolver", CUSOLVER_VER_MAJOR),
                               "cuSOLVER from the CUDA Toolkit for numpy.linalg");
  return library;
}

#define TRIODE_SOLVER(name, ...) \
  check_status((Current(), TRIODE_SYMBOL(cusolver(), name)(__VA_ARGS__)), #name)

/// Asks how much workspace the routine needs on each side, and runs it with that much.
#define TRIODE_SOLVE(name, ...)                                                                \
  do {                                                                                         \
    Workspace room;                                                                            \
    TRIODE_SOLVER(name##_bufferSize, handle_, params_, __VA_ARGS__, &room.device, &room.host); \
    const auto on_device = allocate(room.device);                                              \
    std::vector<char> on_host(room.host);                                                      \
    TRIODE_SOLVER(name, handle_, params_, __VA_ARGS__, on_device.get(), room.device,           \
                  on_host.data(), room.host, verdict_.as<int>());                              \
    if (room.host > 0) Stream().synchronize();                                                 \
  } while (false)

struct Workspace {
  std::size_t device = 0;
  std::size_t host = 0;
};

void check_status(cusolverStatus_t status, const char* call) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    raise(status == CUSOLVER_STATUS_ALLOC_FAILED ? "MemoryError" : "CudaError",
          format("{} failed with status {}", call, static_cast<int>(status)));
}

Array by_columns(const Array& matrix) {
  Array copy = empty(matrix.dtype, matrix.shape, {1, 0});
  assign(copy, matrix);
  return copy;
}

Array corner(Array matrix, const std::vector<std::int64_t>& shape) {
  matrix.shape = shape;
  return matrix;
}

/// 0, 1, 2 and so on.
Array counting(const std::vector<std::int64_t>& shape) {
  const Tensor host = Tensor::zeros(DType::i64, shape);
  std::iota(host.as<std::int64_t>(), host.as<std::int64_t>() + host.size(), 0);
  return to_device(host);
}

void keep_triangle(const Array& target, const Array& matrix, bool lower) {
  const Array rows = counting({target.shape[0], 1});
  const Array columns = counting({target.shape[1]});
  compute(target, {corner(matrix, target.shape), lower ? columns : rows, lower ? rows : columns},
          [](const auto& x) {
            return select(Expr(Prim::le, {x[1], x[2]}), x[0], Expr::number(0, x[0].dtype()));
          });
}

class Problem {
 public:
  explicit Problem(Operands operands) : operands_(operands) {
    // Without memory this may fail with any status, so the pool makes room beforehand.
    if (handle_ == nullptr) trim_pool(), TRIODE_SOLVER(cusolverDnCreate, &handle_);
    if (params_ == nullptr) TRIODE_SOLVER(cusolverDnCreateParams, &params_);
    assign(verdict_, 0);
  }

  void finish() const { assign(operands_.back(), verdict_); }

  /// a, b -> x
  void solve() const {
    if (n_ == 0) return;
    const Array exchanges = factor();
    if (operands_[2].size() == 0) return;
    const Array b = by_columns(operands_[1]);
    const Array unused = empty(DType::i32, {});
    TRIODE_SOLVER(cusolverDnXgetrs, handle_, params_, CUBLAS_OP_N, n_, b.shape[1], type_, a_.data,
                  m_, exchanges.as<std::int64_t>(), type_, b.data, n_, unused.as<int>());
    assign(operands_[2], b);
  }

  /// a -> the diagonal of U, negated where rows were exchanged
  void pivots() const {
    if (n_ == 0) return;
    const Array exchanges = factor();
    Array diagonal = corner(a_, {n_});
    diagonal.strides = {n_ + 1};
    compute(operands_[1], {diagonal, exchanges, counting({n_})}, [](const auto& x) {
      return select(Expr(Prim::eq, {x[1], x[2] + Expr(Sym(1))}), x[0], -x[0]);
    });
  }

  /// a -> l
  void cholesky() const {
    if (n_ == 0) return;
    TRIODE_SOLVE(cusolverDnXpotrf, CUBLAS_FILL_MODE_LOWER, n_, type_, a_.data, m_, type_);
    keep_triangle(operands_[1], a_, true);
  }

  /// a -> q, r
  void qr() const {
    const std::int64_t least = std::min(m_, n_);
    const Array weights = empty(a_.dtype, {least});
    if (least > 0)
      TRIODE_SOLVE(cusolverDnXgeqrf, m_, n_, type_, a_.data, m_, type_, weights.data, type_);
    keep_triangle(operands_[2], a_, false);
    if (operands_[1].size() == 0) return;
    const Array q = empty(a_.dtype, operands_[1].shape, {1, 0});
    compute(q, {counting({m_, 1}), counting({q.shape[1]})},
            [](const auto& x) { return Expr(Prim::eq, x); });
    assign(corner(q, {m_, least}), corner(a_, {m_, least}));
    if (least > 0) reflect(q, weights);
    assign(operands_[1], q);
  }

  /// a -> values, vectors
  void eigh(bool upper) const {
    if (n_ == 0) return;
    const bool vectors = operands_[2].size() > 0;
    const Array values = empty(DType::f64, {n_});
    TRIODE_SOLVE(cusolverDnXsyevd, vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
                 upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER, n_, type_, a_.data, m_,
                 CUDA_R_64F, values.data, type_);
    assign(operands_[1], values);
    if (vectors) assign(operands_[2], a_);
  }

 private:
  Array factor() const {
    Array exchanges = empty(DType::i64, {n_});
    Workspace room;
    TRIODE_SOLVER(cusolverDnXgetrf_bufferSize, handle_, params_, m_, n_, type_, a_.data, m_, type_,
                  &room.device, &room.host);
    std::vector<char> on_host(room.host);
    TRIODE_SOLVER(cusolverDnXgetrf, handle_, params_, m_, n_, type_, a_.data, m_,
                  exchanges.as<std::int64_t>(), type_, allocate(room.device).get(), room.device,
                  on_host.data(), room.host, verdict_.as<int>());
    if (room.host > 0) Stream().synchronize();
    return exchanges;
  }

  /// Multiplies out the reflections whose vectors are the first columns of q.
  void reflect(const Array& q, const Array& weights) const {
    if (q.size() > INT32_MAX)
      raise("MemoryError", format("cuSOLVER takes no Q of more than {} elements", INT32_MAX));
    const int m = m_, n = q.shape[1], k = weights.size();
    int size = 0;
    if (q.dtype == DType::f64) {
      using T = double;
      TRIODE_SOLVER(cusolverDnDorgqr_bufferSize, handle_, m, n, k, q.as<T>(), m, weights.as<T>(),
                    &size);
      TRIODE_SOLVER(cusolverDnDorgqr, handle_, m, n, k, q.as<T>(), m, weights.as<T>(),
                    empty(q.dtype, {size}).as<T>(), size, verdict_.as<int>());
    } else {
      using T = cuDoubleComplex;
      TRIODE_SOLVER(cusolverDnZungqr_bufferSize, handle_, m, n, k, q.as<T>(), m, weights.as<T>(),
                    &size);
      TRIODE_SOLVER(cusolverDnZungqr, handle_, m, n, k, q.as<T>(), m, weights.as<T>(),
                    empty(q.dtype, {size}).as<T>(), size, verdict_.as<int>());
    }
  }

  // One handle serves every thread, since all its work goes to one stream.
  static inline std::mutex mutex_;
  static inline cusolverDnHandle_t handle_ = nullptr;
  static inline cusolverDnParams_t params_ = nullptr;

  std::lock_guard<std::mutex> lock_{mutex_};
  Operands operands_;
  Array a_ = by_columns(operands_[0]);
  Array verdict_ = empty(DType::i32, {});
  std::int64_t m_ = a_.shape[0];
  std::int64_t n_ = a_.shape[1];
  cudaDataType type_ = library_type(a_.dtype);
};

}  // namespace

bool factorise(std::string_view name, std::string_view triangle, Operands operands) {
  constexpr std::array known{"solve", "pivots", "cholesky", "qr", "eigh"};
  if (std::ranges::count(known, name) == 0) return false;
  const Problem problem(operands);
  if (name == "solve") problem.solve();
  if (name == "pivots") problem.pivots();
  if (name == "cholesky") problem.cholesky();
  if (name == "qr") problem.qr();
  if (name == "eigh") problem.eigh(triangle == "U");
  problem.finish();
  return true;
}

}  // namespace triode::cuda::detail

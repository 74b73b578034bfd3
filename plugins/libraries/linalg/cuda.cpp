// Expansions into cuBLAS and cuSOLVER, which the CUDA runtime calls.

#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

/// LAPACK has finished such a matrix, transfers and all, before cuSOLVER has launched its kernels.
constexpr std::int64_t small_matrix = 32;

struct CuBlas : DeviceRoutineExpansion {
  static constexpr auto name = "matmul.cuBLAS";
  static constexpr auto help = "cuBLAS's gemm";

  CuBlas() : DeviceRoutineExpansion("matmul") {}

  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    if (!is_inexact(call.outputs[0].memlet.container.dtype())) return std::nullopt;
    return DeviceRoutineExpansion::rank(call, backend);
  }

  Region expand(const Call& call, const Span& span) const override {
    return device_routine_call(call, "matmul", "", span);
  }
};

struct BatchedCuBlas final : CuBlas {
  static constexpr auto name = "batched_matmul.cuBLAS";
  static constexpr auto help = "cuBLAS's strided, batched gemm";
};

TRIODE_PLUGIN(CuBlas)
TRIODE_PLUGIN(BatchedCuBlas)

#ifdef TRIODE_OPENBLAS

struct CuSolver : DeviceRoutineExpansion {
  static constexpr auto help = "cuSOLVER, for a single matrix";

  using DeviceRoutineExpansion::DeviceRoutineExpansion;

  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    const Shape shape = call.inputs[0].shape();
    if (!DeviceRoutineExpansion::rank(call, backend) || shape.size() != 2) return std::nullopt;
    const auto is_small = [](const Sym& n) {
      return n.constant().value_or(small_matrix) < small_matrix;
    };
    return std::ranges::all_of(shape, is_small) ? 5 : 20;
  }

  Region expand(const Call& call, const Span& span) const override {
    const auto triangle = call.attributes.find("triangle");
    return device_routine_call(call, call.kind,
                               triangle == call.attributes.end() ? "" : triangle->second, span);
  }
};

#define TRIODE_CUSOLVER(kind)                       \
  struct kind##_cusolver final : CuSolver {         \
    static constexpr auto name = #kind ".cuSOLVER"; \
    kind##_cusolver() : CuSolver(#kind) {}          \
  };                                                \
  TRIODE_PLUGIN(kind##_cusolver)

TRIODE_CUSOLVER(solve)
TRIODE_CUSOLVER(pivots)
TRIODE_CUSOLVER(cholesky)
TRIODE_CUSOLVER(qr)
TRIODE_CUSOLVER(eigh)

#endif

}  // namespace

// Library nodes that factorise a stack of float64 or complex128 matrices, and their expansions
// into LAPACK. Each has a last, int64 output that is zero for the matrices where it succeeded.
// Vectors whose output has no columns are not computed. With [rounding = "any"], the result may
// depend on the number of threads.

#ifdef TRIODE_OPENBLAS

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

#include "derivatives.hpp"

namespace {
using namespace triode;

/// A form gives each operand's type and how many axes it has beyond the stack's. The types are `t`,
/// that of the matrices, and `r`, `c` and `i`: real, complex and integer.
class Factorisation : public LibraryNode {
 public:
  Factorisation(std::string_view inputs, std::string_view outputs, linalg::Algebra::Rule tangent)
      : inputs_(inputs), outputs_(outputs), tangent_(std::move(tangent)) {}

  std::optional<Region> tangent(const Call& call, const Derivatives& d,
                                const Span& span) const override {
    return linalg::Algebra::for_each(call, d, span, tangent_);
  }

  std::optional<Region> adjoint(const Call& call, const Derivatives& d,
                                const Span& span) const override {
    if (call.kind != "solve") return std::nullopt;
    return linalg::Algebra::for_each(call, d, span, linalg::solve_adjoint);
  }

  Verdict check(const Call& call) const override {
    if (call.inputs.empty() || call.inputs[0].dims.size() < 2)
      return refuse({}, "its first input must be a matrix or a stack of them");
    const DType type = call.inputs[0].memlet.container.dtype();
    const std::size_t stack = call.inputs[0].dims.size() - 2;
    const std::map<char, DType> types{
        {'t', type}, {'r', DType::f64}, {'c', DType::c128}, {'i', DType::i64}};
    const auto fits = [&](const std::vector<Window>& windows, std::string_view form) {
      bool all = 3 * windows.size() == form.size() + 1;
      for (std::size_t k = 0; all && k < windows.size(); ++k)
        all = windows[k].memlet.container.dtype() == types.at(form[3 * k]) &&
              windows[k].dims.size() == stack + (form[3 * k + 1] - '0');
      return all;
    };
    if (real_type(type) != DType::f64 || !fits(call.inputs, inputs_) ||
        !fits(call.outputs, outputs_))
      return refuse({}, "its operands must have the form {} -> {}, in double precision", inputs_,
                    outputs_);
    return legal;
  }

 private:
  std::string_view inputs_;
  std::string_view outputs_;
  linalg::Algebra::Rule tangent_;
};

struct Lapack : RoutineExpansion {
  static constexpr auto help = "OpenBLAS's LAPACK, with the driver that NumPy uses";

  Region expand(const Call& call, const Span& span) const override {
    const auto triangle = call.attributes.find("triangle");
    std::string text = triangle == call.attributes.end() ? "" : triangle->second;
    if (const auto rounding = call.attributes.find("rounding");
        rounding != call.attributes.end() && rounding->second == "any")
      text += " threaded";
    return routine_call(call, call.kind, text, span);
  }
};

#define TRIODE_FACTORISATION(kind, inputs, outputs, text)                     \
  struct kind##_node final : Factorisation {                                  \
    static constexpr auto name = #kind;                                       \
    static constexpr auto help = text;                                        \
    kind##_node() : Factorisation(inputs, outputs, linalg::kind##_tangent) {} \
  };                                                                          \
  struct kind##_lapack final : Lapack {                                       \
    static constexpr auto name = #kind ".LAPACK";                             \
  };                                                                          \
  TRIODE_PLUGIN_ROUTINE(#kind, triode_##kind, text)                           \
  TRIODE_PLUGIN(kind##_node)                                                  \
  TRIODE_PLUGIN(kind##_lapack)

TRIODE_FACTORISATION(solve, "t2 t2", "t2 i0", "Solves a square system")
TRIODE_FACTORISATION(pivots, "t2", "t1 i0", "Signed pivots, whose product is the determinant")
TRIODE_FACTORISATION(cholesky, "t2", "t2 i0", "The lower Cholesky factor")
TRIODE_FACTORISATION(qr, "t2", "t2 t2 i0", "Q and R")
TRIODE_FACTORISATION(svd, "t2", "t2 r1 t2 i0", "U, the singular values and V's adjoint")
TRIODE_FACTORISATION(eigh, "t2", "r1 t2 i0", "Eigenvalues and vectors from the triangle L or U")
TRIODE_FACTORISATION(eig, "t2", "c1 c2 i0", "Eigenvalues and right eigenvectors")
TRIODE_FACTORISATION(lstsq, "t2 t2 r0", "t2 r1 i0 i0", "Least squares, singular values and rank")

}  // namespace

#endif

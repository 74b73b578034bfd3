// The library node "integer": computes its attribute "formula" exactly, on ints of any size up to a
// limit. backends/runtime/integers.cpp describes the formula and the operands.

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct Integer final : LibraryNode {
  static constexpr auto name = "integer";
  static constexpr auto help = "Computes a formula of Python's ints exactly";

  Verdict check(const Call& call) const override {
    const auto is_operand = [](const Window& window) {
      const DType type = window.memlet.container.dtype();
      return window.dims.empty() ? type == DType::i64 || type == DType::u64 || type == DType::f64
                                 : window.dims.size() == 1 && type == DType::u64;
    };
    if (!call.attributes.contains("formula") || call.outputs.empty())
      return refuse({}, "it has a formula and an output");
    if (!std::ranges::all_of(call.inputs, is_operand) ||
        !std::ranges::all_of(call.outputs, is_operand))
      return refuse({}, "its operands are scalars of i64, u64 or f64, and vectors of u64");
    return legal;
  }
};

struct Runtime final : RoutineExpansion {
  static constexpr auto name = "integer.runtime";
  static constexpr auto help = "The runtime's routine, on GMP";

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "integer", call.attributes.at("formula"), span);
  }
};

struct Pure final : Expansion {
  static constexpr auto name = "integer.pure";
  static constexpr auto help = "An error, for a backend that has only the machine's integers";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }
  Region expand(const Call&, const Span& span) const override {
    return Region({Op(Check{Expr::condition(0), Check::limit,
                            "this int needs more than the 64 bits that this backend has; use the "
                            "'cpu' backend, or floats"},
                      span)});
  }
};

TRIODE_PLUGIN_ROUTINE("integer", triode_integer, "A formula of ints of any size")
TRIODE_PLUGIN(Integer)
TRIODE_PLUGIN(Runtime)
TRIODE_PLUGIN(Pure)

}  // namespace

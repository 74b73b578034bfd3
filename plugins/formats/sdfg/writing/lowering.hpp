// Takes out of a program what an SDFG cannot say.

#pragma once

#include <triode/ir/program.hpp>
#include <triode/plugin/registry.hpp>

namespace triode::sdfg {

/// The attribute of a foreign call that stands for DaCe's Gemm. Its operands are boxes of matrices.
inline constexpr auto gemm_mark = "gemm";

/// Afterwards results are arguments called `__return...` and every Return is bare. Requirements are
/// checks. The calls that are left are Gemm, and C++ tasklets on whole dense arrays.
Program lowered(const Program& program, const Registry& registry);

/// Whether the window's first dimension runs along its matrix's second axis.
bool is_transposed(const Window& window);

}  // namespace triode::sdfg

// Vector instructions beyond those that every processor of the architecture has.
//
// The runtime is built once for all of them, so only marked code may use more. Standard headers
// must be included before the mark: their inline functions are shared with unmarked code.

#pragma once

// clang-format off
#if !defined(__x86_64__)
#define TRIODE_BEGIN_WIDE_VECTORS
#define TRIODE_END_WIDE_VECTORS
#elif defined(__clang__)
#define TRIODE_BEGIN_WIDE_VECTORS \
  _Pragma("clang attribute push(__attribute__((target(\"avx2,fma\"))), apply_to = function)")
#define TRIODE_END_WIDE_VECTORS _Pragma("clang attribute pop")
#else
#define TRIODE_BEGIN_WIDE_VECTORS _Pragma("GCC push_options") _Pragma("GCC target(\"avx2,fma\")")
#define TRIODE_END_WIDE_VECTORS _Pragma("GCC pop_options")
#endif
// clang-format on

namespace triode::runtime {

/// Whether the marked code can run here.
inline bool has_wide_vectors() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

/// Whether the processor has vectors that are wider still.
inline bool has_wider_vectors() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl");
#else
  return false;
#endif
}

}  // namespace triode::runtime

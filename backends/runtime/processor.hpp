// Vector instructions beyond those that every processor of the architecture has.

#pragma once

namespace triode::runtime {

/// Whether it has vectors of 32 bytes, or is of an architecture whose best need no test.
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

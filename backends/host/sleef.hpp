// How core's elementary.hpp declares SLEEF's functions, so that g++ can call their vector forms.

#ifndef TRIODE_SLEEF
// clang-format off
#if defined(__x86_64__) && !(defined(__AVX2__) && defined(__FMA__))
#define TRIODE_SLEEF_SCALAR(stem, accuracy) "Sleef_cinz_" stem "1_" accuracy "purec"
#else
#define TRIODE_SLEEF_SCALAR(stem, accuracy) "Sleef_finz_" stem "1_" accuracy "purecfma"
#endif

// g++ calls the vector forms by the names that the vector function ABI derives from the scalar one.
#if defined(__AVX2__) && defined(__FMA__) && !defined(__clang__) && !defined(TRIODE_VECTOR_MATH)
#define TRIODE_SLEEF_ATTRIBUTES [[gnu::const, gnu::simd("notinbranch")]]
#define TRIODE_SLEEF_FORM(abi, lanes, isa, stem, accuracy)               \
  asm(".set _ZGV" abi "N" lanes "v_" TRIODE_SLEEF_SCALAR(stem, accuracy) \
      ", Sleef_finz_" stem lanes "_" accuracy isa);
#else
#define TRIODE_SLEEF_ATTRIBUTES [[gnu::const]]
#define TRIODE_SLEEF_FORM(...)
#endif

#define TRIODE_SLEEF_OF(T, name, stem, accuracy, narrow, middle, wide)                     \
  TRIODE_SLEEF_ATTRIBUTES T name(T) noexcept __asm__(TRIODE_SLEEF_SCALAR(stem, accuracy)); \
  TRIODE_SLEEF_FORM("b", narrow, "avx2128", stem, accuracy)                                \
  TRIODE_SLEEF_FORM("c", middle, "avx2", stem, accuracy)                                   \
  TRIODE_SLEEF_FORM("d", middle, "avx2", stem, accuracy)                                   \
  TRIODE_SLEEF_FORM("e", wide, "avx512f", stem, accuracy)
#define TRIODE_SLEEF(name, accuracy)                              \
  TRIODE_SLEEF_OF(f64, name, #name "d", #accuracy, "2", "4", "8") \
  TRIODE_SLEEF_OF(f32, name, #name "f", #accuracy, "4", "8", "16")
// clang-format on
#endif

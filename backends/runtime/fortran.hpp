// Calling OpenBLAS's Fortran routines, for the factorisations.

#pragma once

#include <complex>

#include <triode/runtime.hpp>
#include "openblas.hpp"

namespace triode::runtime {

using Complex = std::complex<double>;

template <class T>
constexpr bool is_real = std::is_same_v<T, double>;

inline const OpenBlas& lapack() {
  if (const OpenBlas* blas = OpenBlas::get()) return *blas;
  throw Failure{"RuntimeError", "this needs LAPACK, and OpenBLAS cannot be loaded"};
}

/// A Fortran routine. It takes everything by address, then the verdict, and then the length of
/// each string. OpenBLAS's own routines ignore both.
class Driver {
 public:
  explicit Driver(const char* name) : entry_(lapack().find<void()>(name)) {
    if (!entry_) throw Failure{"RuntimeError", std::string("OpenBLAS lacks LAPACK's ") + name};
  }

  template <class... Args>
  int operator()(const Args&... args) const {
    const OpenBlas::Turn turn;
    int verdict = 0;
    using Length = std::size_t;
    using Entry = void(decltype(address(args))..., int*, Length, Length, Length, Length);
    reinterpret_cast<Entry*>(entry_)(address(args)..., &verdict, 1, 1, 1, 1);
    return verdict;
  }

 private:
  static const void* address(const int& value) { return &value; }
  static const void* address(const double& value) { return &value; }
  static const void* address(const void* pointer) { return pointer; }

  void (*entry_)();
};

/// The one of two routines that serves `T`.
template <class T>
Driver driver(const char* real, const char* complex) {
  return Driver(is_real<T> ? real : complex);
}

}  // namespace triode::runtime

#include "openblas.hpp"

#include <dlfcn.h>

#include <initializer_list>

#include <triode/runtime.h>

namespace triode::runtime {

OpenBlas::OpenBlas() {
#ifdef TRIODE_OPENBLAS_PATH
  // By path first: by name alone the loader would hand over NumPy's copy, whose threads are not
  // ours to turn off.
  for (const char* name : {TRIODE_OPENBLAS_PATH, "libopenblas.so.0"}) {
    handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    threaded_ = handle_ != nullptr;
    if (!threaded_) handle_ = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) break;
  }
#endif
  if (handle_ != nullptr && !threaded_) set_threads(1);
}

void OpenBlas::set_threads(int threads) const {
  if (auto* set = find<void(int)>("openblas_set_num_threads")) set(threads);
  // Its idle workers would spin beside ours.
  if (auto* stop = find<int()>("blas_thread_shutdown_"); stop && threads == 1) stop();
}

OpenBlas::Use::Use(const OpenBlas& blas, int threads)
    : blas_(blas), alone_(threads > 1 && !blas.threaded_ && blas.users_.try_lock()) {
  alone_ ? blas.set_threads(threads) : blas.users_.lock_shared();
}

OpenBlas::Use::~Use() {
  if (alone_) blas_.set_threads(1);
  alone_ ? blas_.users_.unlock() : blas_.users_.unlock_shared();
}

const OpenBlas* OpenBlas::get() {
  static const OpenBlas library;
  return library.handle_ != nullptr ? &library : nullptr;
}

void* OpenBlas::address(const char* name) const { return dlsym(handle_, name); }

}  // namespace triode::runtime

const char* triode_blas() {
  const auto* blas = triode::runtime::OpenBlas::get();
  auto* describe = blas ? blas->find<const char*()>("openblas_get_config") : nullptr;
  return describe ? describe() : nullptr;
}

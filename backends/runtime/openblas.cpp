#include "openblas.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

#include <triode/runtime.h>

#include "resources.hpp"

namespace triode::runtime {
namespace {

constexpr double blas_buffer_bytes = 129 << 20;

std::mutex blas_loading;
std::atomic<OpenBlas*> loaded_blas = nullptr;

/// Resolved as the runtime is loaded, so that a later change of directory does not lose it.
const std::string own_folder = [] {
  Dl_info info{};
  dladdr(&loaded_blas, &info);
  std::error_code ignored;
  return std::filesystem::absolute(info.dli_fname, ignored).parent_path().string();
}();

/// On loading, it starts a thread with a buffer for each processor that this thread may run on.
[[maybe_unused]] void* open_without_threads(const char* name) {
  cpu_set_t allowed, one;
  CPU_ZERO(&one);
  CPU_SET(std::max(::sched_getcpu(), 0), &one);
  const bool narrowed = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                        ::sched_setaffinity(0, sizeof one, &one) == 0;
  void* handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  if (narrowed) ::sched_setaffinity(0, sizeof allowed, &allowed);
  return handle;
}

/// An exported library also brings what its OpenBLAS needs, where the loader would not look.
[[maybe_unused]] void open_own_fortran() {
  std::error_code ignored;
  for (const char* stem : {"libquadmath", "libgfortran"})
    for (const auto& entry : std::filesystem::directory_iterator(own_folder, ignored))
      if (entry.path().filename().string().starts_with(stem))
        dlopen(entry.path().c_str(), RTLD_LAZY | RTLD_LOCAL);
}

}  // namespace

OpenBlas::OpenBlas() {
#ifdef TRIODE_OPENBLAS_PATH
  open_own_fortran();
  // By path first: by name alone the loader would hand over NumPy's copy, whose threads are not
  // ours to turn off. A wheel and an exported library bring their own.
  const std::string own = own_folder + "/libopenblas.so.0";
  for (const char* name : {own.c_str(), TRIODE_OPENBLAS_PATH, "libopenblas.so.0"}) {
    handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    threaded_ = handle_ != nullptr;
    if (!threaded_) handle_ = open_without_threads(name);
    if (handle_ != nullptr) break;
  }
#endif
  if (handle_ != nullptr && !threaded_) set_threads(1);
}

/// That it was built for. Its table has twice as many buffers, or 50 if it has no threads.
int OpenBlas::most_threads() const {
  auto* describe = find<const char*()>("openblas_get_config");
  const char* stated = describe ? std::strstr(describe(), "MAX_THREADS=") : nullptr;
  return stated ? std::max(std::atoi(std::strchr(stated, '=') + 1), 1) : 25;
}

/// It keeps every buffer that it has mapped. Returns how many it has for sure.
int OpenBlas::map_buffers(int count) const {
  auto* take = find<void*(int)>("blas_memory_alloc");
  auto* give = find<void(void*)>("blas_memory_free");
  if (take == nullptr || give == nullptr) return 1;
  std::vector<void*> taken;
  while (std::ssize(taken) < count && address_space_left() > blas_buffer_bytes)
    taken.push_back(take(0));
  for (void* buffer : taken) give(buffer);
  return static_cast<int>(taken.size());
}

void OpenBlas::reset_locks() {
  ::sem_init(&free_buffers_, 0, buffers_);
  std::construct_at(&users_);
}

void OpenBlas::set_threads(int threads) const {
  if (auto* set = find<void(int)>("openblas_set_num_threads")) set(threads);
  // Its idle workers would spin beside ours.
  if (auto* stop = find<int()>("blas_thread_shutdown_"); stop && threads == 1) stop();
}

// Its threads wait for each other by spinning, so more of them than processors take all but for
// ever.
OpenBlas::Use::Use(const OpenBlas& blas, int threads)
    : blas_(blas),
      alone_(threads > 1 && triode_processors() > 1 && !blas.threaded_ && !blas.is_cramped_ &&
             blas.users_.try_lock()) {
  alone_ ? blas.set_threads(std::min({threads, triode_processors(), blas.buffers_}))
         : blas.users_.lock_shared();
}

OpenBlas::Use::~Use() {
  if (alone_) blas_.set_threads(1);
  alone_ ? blas_.users_.unlock() : blas_.users_.unlock_shared();
}

OpenBlas::Turn::Turn() {
  while (::sem_wait(&loaded_blas.load()->free_buffers_) != 0) continue;
}

OpenBlas::Turn::~Turn() { ::sem_post(&loaded_blas.load()->free_buffers_); }

const OpenBlas* OpenBlas::get() {
  if (const OpenBlas* ready = loaded_blas) return ready->handle_ != nullptr ? ready : nullptr;
  const int threads = most_threads_in_use();
  const std::lock_guard lock(blas_loading);
  static constinit OpenBlas* library = nullptr;
  if (library == nullptr) library = new OpenBlas;
  if (library->handle_ != nullptr && library->buffers_ == 0) {
    const double left = address_space_left();
    const double affordable = std::max(left / 2 / blas_buffer_bytes, 1.0);
    library->is_cramped_ = std::isfinite(left);
    library->buffers_ = library->is_cramped_
                            ? library->map_buffers(static_cast<int>(std::min<double>(
                                  {affordable, 1.0 * threads, 1.0 * library->most_threads()})))
                            : library->most_threads();
    if (library->buffers_ == 0) throw std::bad_alloc();
    library->reset_locks();
  }
  loaded_blas = library;
  return library->handle_ != nullptr ? library : nullptr;
}

// A child has none of the threads that held the locks.
const int OpenBlas::watches_forks_ =
    ::pthread_atfork([] { blas_loading.lock(); }, [] { blas_loading.unlock(); },
                     [] {
                       if (OpenBlas* blas = loaded_blas) blas->reset_locks();
                       blas_loading.unlock();
                     });

void* OpenBlas::address(const char* name) const { return dlsym(handle_, name); }

}  // namespace triode::runtime

const char* triode_blas() try {
  const auto* blas = triode::runtime::OpenBlas::get();
  auto* describe = blas ? blas->find<const char*()>("openblas_get_config") : nullptr;
  return describe ? describe() : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

void* triode_blas_address() try {
  const auto* blas = triode::runtime::OpenBlas::get();
  return blas ? reinterpret_cast<void*>(blas->find<const char*()>("openblas_get_config")) : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

int triode_with_lapack(const char* name, void (*body)(void (*)(), void*), void* closure) try {
  using triode::runtime::OpenBlas;
  const OpenBlas* blas = OpenBlas::get();
  auto* routine = blas ? blas->find<void()>(name) : nullptr;
  if (routine == nullptr) return 0;
  const OpenBlas::Use use(*blas);
  const OpenBlas::Turn turn;
  body(routine, closure);
  return 1;
} catch (const std::bad_alloc&) {
  return 0;
}

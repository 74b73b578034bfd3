// How much of its stack a thread has left.

#include <pthread.h>

#include <algorithm>
#include <cstdint>

#include <triode/runtime.h>

namespace {

/// A stack without a limit would otherwise grow until the memory ends.
constexpr std::size_t most_stack_bytes = std::size_t{1} << 30U;
/// For one more function, and the routines that it calls.
constexpr std::size_t spare_stack_bytes = std::size_t{1} << 20U;

std::uintptr_t lowest_safe_address() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return UINTPTR_MAX;
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  const std::uintptr_t top = reinterpret_cast<std::uintptr_t>(bottom) + size;
  return top - std::min(size - std::min(size / 2, spare_stack_bytes), most_stack_bytes);
}

}  // namespace

int triode_stack_is_low() {
  thread_local const std::uintptr_t limit = lowest_safe_address();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < limit ? 1 : 0;
}

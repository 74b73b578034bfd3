// Calls to the driver, each in the device's context and with its status checked.

#pragma once

#include <cuda.h>

#include <triode/cuda.hpp>

#include "libraries.hpp"

namespace triode::cuda::detail {

const Library& driver();
/// The newest CUDA that the driver serves, as 12040 for 12.4. Nothing if there is no driver.
std::optional<int> driver_version();

/// Throws Error unless the status is success.
void check(CUresult status, const char* call);
/// For destructors: a failure is logged.
void note(CUresult status, const char* call) noexcept;

/// Makes the device's context current. If the thread had another, that returns afterwards.
class Current {
 public:
  Current();
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

 private:
  CUcontext other_ = nullptr;
};

/// The driver itself needs memory to load a module, to launch a kernel or to build a graph.
template <class Call>
CUresult making_room(const Call& call) {
  const Current context;
  const CUresult status = call();
  return status == CUDA_ERROR_OUT_OF_MEMORY ? (trim_pool(), call()) : status;
}

#define TRIODE_DRIVER(name) TRIODE_SYMBOL(::triode::cuda::detail::driver(), name)
#define TRIODE_CU_STATUS(name, ...) \
  ::triode::cuda::detail::making_room([&] { return TRIODE_DRIVER(name)(__VA_ARGS__); })
#define TRIODE_CU(name, ...) \
  ::triode::cuda::detail::check(TRIODE_CU_STATUS(name, __VA_ARGS__), #name)
#define TRIODE_CU_QUIETLY(name, ...) \
  ::triode::cuda::detail::note(      \
      (::triode::cuda::detail::Current(), TRIODE_DRIVER(name)(__VA_ARGS__)), #name)

inline CUdeviceptr address_of(const void* data) { return reinterpret_cast<CUdeviceptr>(data); }
inline CUstream stream_of(const Stream& stream) { return static_cast<CUstream>(stream.handle()); }

int attribute(CUdevice_attribute which);
/// The same for every process on this machine that has this GPU, whatever number it has there.
std::string bus_address();

/// Tells the pool that a stream other than the default one may be using its memory.
void note_work(const Stream& stream);

[[noreturn]] inline void raise(std::string exception, std::string message) {
  throw Error(std::move(exception), {{}, std::move(message)});
}

}  // namespace triode::cuda::detail

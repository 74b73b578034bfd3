// The driver, the device, streams and events.

#include "driver.hpp"

#include <cstdlib>

#include <triode/support/log.hpp>

namespace triode::cuda {
namespace detail {
namespace {

/// The first that has cuFuncGetParamInfo.
constexpr int oldest_driver = 12040;

std::string describe(CUresult status) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (TRIODE_DRIVER(cuGetErrorName)(status, &name) != CUDA_SUCCESS || name == nullptr ||
      TRIODE_DRIVER(cuGetErrorString)(status, &text) != CUDA_SUCCESS || text == nullptr)
    return format("status {}", static_cast<int>(status));
  return format("{} ({})", text, name);
}

/// The ranks on a machine take its devices in turn.
int local_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"})
    if (const char* value = std::getenv(variable)) return std::max(std::atoi(value), 0);
  return 0;
}

struct Primary {
  CUdevice device = 0;
  CUcontext context = nullptr;

  Primary() {
    const CUresult status = TRIODE_DRIVER(cuInit)(0);
    if (status == CUDA_ERROR_STUB_LIBRARY)
      fail("CUDA needs NVIDIA's driver, and the libcuda.so.1 that was found is the toolkit's stub");
    if (status != CUDA_SUCCESS) fail("CUDA needs a GPU, and the driver says: {}", describe(status));
    if (const int version = driver_version().value_or(0); version < oldest_driver)
      fail("Triode needs a driver for CUDA 12.4 or later, and this one serves {}.{}; update it",
           version / 1000, version % 1000 / 10);
    int count = 0;
    check(TRIODE_DRIVER(cuDeviceGetCount)(&count), "cuDeviceGetCount");
    check(TRIODE_DRIVER(cuDeviceGet)(&device, local_rank() % std::max(count, 1)), "cuDeviceGet");
    check(TRIODE_DRIVER(cuDevicePrimaryCtxRetain)(&context, device), "cuDevicePrimaryCtxRetain");
  }
};

const Primary& primary() {
  static const Primary instance;
  return instance;
}

bool is_done(CUresult status, const char* call) {
  if (status != CUDA_ERROR_NOT_READY) check(status, call);
  return status == CUDA_SUCCESS;
}

CUevent event_of(const Event& event) { return static_cast<CUevent>(event.handle()); }

}  // namespace

const Library& driver() {
  static const Library library("libcuda.so.1", "NVIDIA's driver");
  return library;
}

std::optional<int> driver_version() try {
  int version = 0;
  return TRIODE_DRIVER(cuDriverGetVersion)(&version) == CUDA_SUCCESS ? std::optional(version)
                                                                     : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

void check(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  raise(status == CUDA_ERROR_OUT_OF_MEMORY ? "MemoryError" : "CudaError",
        format("{} failed: {}", call, describe(status)));
}

void note(CUresult status, const char* call) noexcept {
  // The driver may have shut down before the last arrays go.
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_DEINITIALIZED)
    log::at(log::Level::info, "{} failed: {}", call, describe(status));
}

Current::Current() {
  CUcontext own = primary().context;
  CUcontext now = nullptr;
  note(TRIODE_DRIVER(cuCtxGetCurrent)(&now), "cuCtxGetCurrent");
  if (now == own) return;
  other_ = now;
  // If this fails, so does the call that it is for.
  note(TRIODE_DRIVER(cuCtxSetCurrent)(own), "cuCtxSetCurrent");
}

Current::~Current() {
  if (other_ != nullptr) note(TRIODE_DRIVER(cuCtxSetCurrent)(other_), "cuCtxSetCurrent");
}

int attribute(CUdevice_attribute which) {
  int value = 0;
  TRIODE_CU(cuDeviceGetAttribute, &value, which, primary().device);
  return value;
}

std::string bus_address() {
  std::array<char, 32> address{};
  TRIODE_CU(cuDeviceGetPCIBusId, address.data(), address.size() - 1, primary().device);
  return address.data();
}

}  // namespace detail

using detail::event_of;
using detail::stream_of;

const Device& device() {
  static const Device found = [] {
    std::array<char, 256> name{};
    std::size_t memory = 0;
    TRIODE_CU(cuDeviceGetName, name.data(), name.size() - 1, detail::primary().device);
    TRIODE_CU(cuDeviceTotalMem, &memory, detail::primary().device);
    return Device{name.data(),
                  10 * detail::attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      detail::attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                  detail::attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), memory,
                  detail::primary().device};
  }();
  return found;
}

void synchronize() { TRIODE_CU(cuCtxSynchronize); }

Stream Stream::create() {
  CUstream handle = nullptr;
  TRIODE_CU(cuStreamCreate, &handle, CU_STREAM_DEFAULT);
  Stream stream;
  stream.handle_.reset(handle, [](CUstream old) { TRIODE_CU_QUIETLY(cuStreamDestroy, old); });
  return stream;
}

Stream Stream::of(void* handle) {
  Stream stream;
  stream.handle_ = {std::shared_ptr<void>(), handle};
  return stream;
}

void Stream::synchronize() const { TRIODE_CU(cuStreamSynchronize, stream_of(*this)); }

bool Stream::is_done() const {
  return detail::is_done(TRIODE_CU_STATUS(cuStreamQuery, stream_of(*this)), "cuStreamQuery");
}

void Stream::wait(const Event& event) const {
  TRIODE_CU(cuStreamWaitEvent, stream_of(*this), event_of(event), 0);
}

Event::Event() {
  CUevent handle = nullptr;
  TRIODE_CU(cuEventCreate, &handle, CU_EVENT_DEFAULT);
  handle_.reset(handle, [](CUevent old) { TRIODE_CU_QUIETLY(cuEventDestroy, old); });
}

void Event::record(const Stream& stream) const {
  TRIODE_CU(cuEventRecord, event_of(*this), stream_of(stream));
}

void Event::synchronize() const { TRIODE_CU(cuEventSynchronize, event_of(*this)); }

bool Event::is_done() const {
  return detail::is_done(TRIODE_CU_STATUS(cuEventQuery, event_of(*this)), "cuEventQuery");
}

double Event::seconds_since(const Event& start) const {
  start.synchronize();
  synchronize();
  float milliseconds = 0;
  // CUDA 13's header renames it to a version that drivers before 12.8 lack.
  static auto* const elapsed =
      detail::driver().find<decltype(cuEventElapsedTime)>("cuEventElapsedTime");
  detail::check((detail::Current(), elapsed(&milliseconds, event_of(start), event_of(*this))),
                "cuEventElapsedTime");
  return milliseconds / 1000.0;
}

}  // namespace triode::cuda

// The device, its context, the queue of work, streams and events.

#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "standin.hpp"

StandinState standin_state{};

struct CUevent_st {
  using Time = std::optional<std::chrono::steady_clock::time_point>;
  /// Null until it is recorded, and then empty until the queue gets there.
  std::shared_ptr<Time> time;
};

namespace standin {
namespace {

/// Few, so that grids which are sized to the device stay small.
constexpr int processors = 2;

thread_local CUcontext current = nullptr;
std::deque<std::function<void()>> queue;
CUresult pending_error = CUDA_SUCCESS;

int setting(const char* variable, int otherwise) {
  const char* given = std::getenv(variable);
  return given != nullptr ? std::atoi(given) : otherwise;
}

/// With STANDIN_HIDES_DEVICES, each rank sees its own as number 0, as under Slurm.
int physical(CUdevice device) {
  return setting("STANDIN_HIDES_DEVICES", 0) != 0 ? setting("OMPI_COMM_WORLD_LOCAL_RANK", 0)
                                                  : device;
}

}  // namespace

std::unique_lock<std::recursive_mutex> enter() {
  static auto& mutex = *new std::recursive_mutex;
  return std::unique_lock(mutex);
}

bool has_context() { return current != nullptr; }

CUresult fault(CUresult status, const std::string& what) {
  std::fprintf(stderr, "stand-in: %s\n", what.c_str());
  ++standin_state.faults;
  return status;
}

CUresult admit() {
  if (!has_context()) return fault(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  long& countdown = standin_state.calls_until_failure;
  return countdown > 0 && --countdown == 0 ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

bool has_library_room() {
  return standin_state.library_bytes == 0 ||
         standin_state.allocated_bytes + standin_state.library_bytes <= standin_state.memory_limit;
}

void enqueue(std::function<void()> work) { queue.push_back(std::move(work)); }

void fail_later(CUresult status, const std::string& what) {
  pending_error = what.empty() ? status : fault(status, what);
}

CUresult drain() {
  if (!queue.empty()) {
    const Access access;
    for (; !queue.empty(); queue.pop_front())
      if (pending_error == CUDA_SUCCESS) queue.front()();
  }
  return std::exchange(pending_error, CUDA_SUCCESS);
}

}  // namespace standin

using namespace standin;

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) {
  return *version = setting("STANDIN_DRIVER", CUDA_VERSION), CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = setting("STANDIN_HIDES_DEVICES", 0) != 0 ? 1 : setting("STANDIN_DEVICES", 1);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* address, int room, CUdevice device) {
  std::snprintf(address, room, "0000:%02x:00.0", physical(device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  cuDeviceGetCount(device);
  return ordinal < std::exchange(*device, ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuCtxGetCurrent(CUcontext* context) { return *context = current, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return *bytes = 16UL << 30U, CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  standin_state.device = physical(device);
  *context = reinterpret_cast<CUcontext>(&standin_state);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  std::snprintf(name, room, "Stand-in");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return *value = setting("STANDIN_MAJOR", 9), CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = 0, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = processors, CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuGetErrorName(CUresult status, const char** name) {
  switch (status) {
    case CUDA_ERROR_INVALID_VALUE: return *name = "CUDA_ERROR_INVALID_VALUE", CUDA_SUCCESS;
    case CUDA_ERROR_OUT_OF_MEMORY: return *name = "CUDA_ERROR_OUT_OF_MEMORY", CUDA_SUCCESS;
    case CUDA_ERROR_LAUNCH_FAILED: return *name = "CUDA_ERROR_LAUNCH_FAILED", CUDA_SUCCESS;
    case CUDA_ERROR_UNKNOWN: return *name = "CUDA_ERROR_UNKNOWN", CUDA_SUCCESS;
    default: return *name = nullptr, CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuGetErrorString(CUresult, const char** text) { return *text = "refused", CUDA_SUCCESS; }

CUresult cuCtxSynchronize() {
  const auto lock = enter();
  const CUresult status = drain();
  return status != CUDA_SUCCESS ? status : admit();
}

// One queue serves every stream, which is one of the orders that they allow.
CUresult cuStreamSynchronize(CUstream) { return cuCtxSynchronize(); }
CUresult cuStreamWaitEvent(CUstream, CUevent, unsigned) { return CUDA_SUCCESS; }

/// Asking lets the work get done, so that polling ends.
CUresult cuStreamQuery(CUstream stream) {
  const auto lock = enter();
  const bool busy = !queue.empty();
  const CUresult status = cuStreamSynchronize(stream);
  return busy && status == CUDA_SUCCESS ? CUDA_ERROR_NOT_READY : status;
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  *stream = reinterpret_cast<CUstream>(new int);
  return ++standin_state.handles, CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  const auto lock = enter();
  delete reinterpret_cast<int*>(stream);
  return --standin_state.handles, CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  *event = new CUevent_st;
  return ++standin_state.handles, CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  const auto lock = enter();
  delete event;
  return --standin_state.handles, CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  event->time = std::make_shared<CUevent_st::Time>();
  enqueue([time = event->time] { *time = std::chrono::steady_clock::now(); });
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent) { return cuCtxSynchronize(); }

CUresult cuEventQuery(CUevent event) {
  const auto lock = enter();
  return event->time && !*event->time ? cuStreamQuery(nullptr) : CUDA_SUCCESS;
}

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  const auto lock = enter();
  if (!start->time || !end->time) return CUDA_ERROR_INVALID_HANDLE;
  if (!*start->time || !*end->time) return CUDA_ERROR_NOT_READY;
  *milliseconds = std::chrono::duration<float, std::milli>(**end->time - **start->time).count();
  return CUDA_SUCCESS;
}

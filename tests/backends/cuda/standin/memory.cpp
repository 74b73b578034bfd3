// Device memory and copies.

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "standin.hpp"

namespace standin {
namespace {

constexpr std::size_t arena_bytes = std::size_t{1} << 40U;
constexpr std::size_t page = 4096;
constexpr std::size_t red_zone = 256;
/// A larger allocation is left as zeros, which cost nothing until they are touched.
constexpr std::size_t most_poisoned = std::size_t{1} << 28U;

using Ranges = std::map<const char*, std::size_t>;
auto& allocations = *new Ranges;
auto& variables = *new Ranges;
auto& pinned = *new Ranges;

char* const arena = static_cast<char*>(
    mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
std::size_t used = 0;
int accesses = 0;

bool holds(const Ranges& ranges, const void* start, std::size_t bytes) {
  const auto* first = static_cast<const char*>(start);
  auto found = ranges.upper_bound(first);
  if (found == ranges.begin()) return false;
  --found;
  return first + bytes <= found->first + found->second;
}

std::size_t with_red_zones(std::size_t bytes) {
  return (bytes + 2 * red_zone + page - 1) / page * page;
}

char* pointer(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

/// A synchronous copy waits for the queue. A queued one reads pageable memory at once.
CUresult copy(char* to, const char* from, std::size_t bytes, bool up, bool down, bool queued) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  if (is_on_device(to, bytes) == down || is_on_device(from, bytes) == up)
    return fault(CUDA_ERROR_INVALID_VALUE, "a copy lies outside the memory that it names");
  standin_state.bytes_to_device += up ? static_cast<long>(bytes) : 0;
  standin_state.bytes_to_host += down ? static_cast<long>(bytes) : 0;
  standin_state.copies += up || down ? 1 : 0;
  if ((up || down) && standin_state.copies == standin_state.dropped_copy) return CUDA_SUCCESS;
  enqueue([=] { std::memmove(to, from, bytes); });
  const bool pageable = (up && !is_pinned(from)) || (down && !is_pinned(to));
  standin_state.pageable_bytes += pageable ? static_cast<long>(bytes) : 0;
  return queued && !pageable ? CUDA_SUCCESS : drain();
}

}  // namespace

Access::Access() {
  if (accesses++ == 0) mprotect(arena, used, PROT_READ | PROT_WRITE);
}

Access::~Access() {
  if (--accesses == 0) mprotect(arena, used, PROT_NONE);
}

bool is_on_device(const void* start, std::size_t bytes) {
  return holds(allocations, start, bytes) || holds(variables, start, bytes);
}

bool is_in_arena(const void* address) { return address >= arena && address < arena + arena_bytes; }
bool is_pinned(const void* start) { return holds(pinned, start, 0); }

void declare_variable(const void* start, std::size_t bytes) {
  variables[static_cast<const char*>(start)] = bytes;
}

}  // namespace standin

using namespace standin;

/// Addresses are never used twice, so that a stale pointer is seen to be one.
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  const std::size_t limit =
      standin_state.memory_limit > 0 ? standin_state.memory_limit : 16UL << 30U;
  if (bytes > limit || bytes + standin_state.allocated_bytes > limit)
    return CUDA_ERROR_OUT_OF_MEMORY;
  char* const start = arena + used + red_zone;
  used += with_red_zones(bytes);
  const Access access;
  std::memset(start - red_zone, poison, red_zone + (bytes > most_poisoned ? 0 : bytes));
  std::memset(start + bytes, poison, red_zone);
  allocations[start] = bytes;
  ++standin_state.allocations;
  standin_state.allocated_bytes += static_cast<long>(bytes);
  *address = reinterpret_cast<CUdeviceptr>(start);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  const auto lock = enter();
  const CUresult status = drain();
  char* const start = pointer(address);
  if (!allocations.contains(start))
    return fault(CUDA_ERROR_INVALID_VALUE, "a bad pointer is freed");
  const std::size_t bytes = allocations.extract(start).mapped();
  const Access access;
  for (const char* zone : {start - red_zone, start + bytes})
    if (std::count(zone, zone + red_zone, static_cast<char>(poison)) != red_zone)
      fault(CUDA_SUCCESS, "something wrote outside an allocation");
  madvise(start - red_zone, with_red_zones(bytes), MADV_DONTNEED);
  --standin_state.allocations;
  standin_state.allocated_bytes -= static_cast<long>(bytes);
  return status;
}

CUresult cuMemHostAlloc(void** start, size_t bytes, unsigned) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  if (posix_memalign(start, page, bytes) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  pinned[static_cast<char*>(*start)] = bytes;
  return ++standin_state.handles, CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* start) {
  const auto lock = enter();
  pinned.erase(static_cast<char*>(start));
  std::free(start);
  return --standin_state.handles, CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* answer, CUpointer_attribute which, CUdeviceptr address) {
  const auto lock = enter();
  if (which != CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL || !is_on_device(pointer(address), 0))
    return CUDA_ERROR_INVALID_VALUE;
  *static_cast<int*>(answer) = static_cast<int>(standin_state.device);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** answers,
                                CUdeviceptr address) {
  const auto lock = enter();
  if (count != 1 || *which != CU_POINTER_ATTRIBUTE_MEMORY_TYPE) return CUDA_ERROR_INVALID_VALUE;
  *static_cast<unsigned*>(*answers) = is_on_device(pointer(address), 0) ? CU_MEMORYTYPE_DEVICE
                                      : is_pinned(pointer(address))     ? CU_MEMORYTYPE_HOST
                                                                        : 0;
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t count, CUstream) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  if (!is_on_device(pointer(to), count)) return fault(CUDA_ERROR_INVALID_VALUE, "a bad memset");
  enqueue([=] { std::memset(pointer(to), byte, count); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return copy(pointer(to), static_cast<const char*>(from), bytes, true, false, false);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream) {
  return copy(pointer(to), static_cast<const char*>(from), bytes, true, false, true);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return copy(static_cast<char*>(to), pointer(from), bytes, false, true, false);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream) {
  return copy(static_cast<char*>(to), pointer(from), bytes, false, true, true);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  return copy(pointer(to), pointer(from), bytes, false, false, true);
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* plan) {
  const auto lock = enter();
  const bool up = plan->srcMemoryType == CU_MEMORYTYPE_HOST;
  if (std::min(plan->srcPitch, plan->dstPitch) < plan->WidthInBytes ||
      std::max(plan->srcPitch, plan->dstPitch) > INT32_MAX)
    return fault(CUDA_ERROR_INVALID_VALUE, "a pitch is out of range");
  char* to = up ? pointer(plan->dstDevice) : static_cast<char*>(plan->dstHost);
  const char* from = up ? static_cast<const char*>(plan->srcHost) : pointer(plan->srcDevice);
  const Access access;
  const long before = standin_state.copies;
  for (std::size_t row = 0; row < plan->Height; ++row)
    if (const CUresult status = copy(to + row * plan->dstPitch, from + row * plan->srcPitch,
                                     plan->WidthInBytes, up, !up, false))
      return status;
  standin_state.copies = before + 1;
  return CUDA_SUCCESS;
}

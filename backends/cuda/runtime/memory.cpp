// Device and pinned memory, the pool, and plain copies.

#include "memory.hpp"

#include <atomic>
#include <bit>
#include <map>
#include <mutex>

#include "driver.hpp"

namespace triode::cuda {
namespace {

using detail::address_of;

void* take_from_driver(std::size_t bytes) {
  CUdeviceptr address = 0;
  const CUresult status = TRIODE_CU_STATUS(cuMemAlloc, &address, bytes);
  if (status == CUDA_ERROR_OUT_OF_MEMORY)
    detail::raise("MemoryError", format("the device has no room for {} bytes", bytes));
  detail::check(status, "cuMemAlloc");
  return reinterpret_cast<void*>(address);
}

void give_to_driver(void* data) { TRIODE_CU_QUIETLY(cuMemFree, address_of(data)); }

/// Work on a block may still be queued when it comes back. The next user's work follows that,
/// because the default stream is ordered with every other.
class Pool {
 public:
  /// Never destroyed: arrays may be released while the process exits.
  static Pool& instance() {
    static Pool& pool = *new Pool;
    return pool;
  }

  void* take(std::size_t size) {
    if (side_work.exchange(false)) Event().record();
    std::unique_lock lock(mutex_);
    void* data = nullptr;
    if (const auto found = idle_.find(size); found != idle_.end()) {
      data = idle_.extract(found).mapped();
      usage_.idle -= size;
    } else {
      lock.unlock();
      data = take_from_driver(size);
      lock.lock();
    }
    usage_.used += size;
    return data;
  }

  void give(void* data, std::size_t size) {
    const std::lock_guard lock(mutex_);
    idle_.emplace(size, data);
    usage_ = {usage_.used - size, usage_.idle + size};
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) TRIODE_CU_QUIETLY(cuCtxSynchronize);
    for (const auto& [size, data] : idle_) give_to_driver(data);
    idle_.clear();
    usage_.idle = 0;
  }

  PoolUsage usage() {
    const std::lock_guard lock(mutex_);
    return usage_;
  }

  /// Two streams that the user made are not ordered, until something passes through the default.
  std::atomic<bool> side_work = false;

 private:
  std::mutex mutex_;
  std::multimap<std::size_t, void*> idle_;
  PoolUsage usage_{};
};

}  // namespace

/// Eight sizes to each doubling, so that at most an eighth of a block is wasted.
std::size_t detail::block_size(std::size_t bytes) {
  if (bytes > SIZE_MAX / 2)
    raise("MemoryError", format("the device has no room for {} bytes", bytes));
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 8, 256);
  return std::max((bytes + step - 1) / step * step, step);
}

void detail::note_work(const Stream& stream) {
  if (stream.handle() != nullptr) Pool::instance().side_work = true;
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  const std::size_t size = detail::block_size(bytes);
  return {Pool::instance().take(size), [size](void* data) { Pool::instance().give(data, size); }};
}

std::shared_ptr<void> allocate_raw(std::size_t bytes) {
  return {take_from_driver(std::max<std::size_t>(bytes, 1)), [](void* data) {
            TRIODE_CU_QUIETLY(cuCtxSynchronize);
            give_to_driver(data);
          }};
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* start = nullptr;
  TRIODE_CU(cuMemHostAlloc, &start, std::max<std::size_t>(bytes, 1), 0);
  return {start, [](void* data) {
            TRIODE_CU_QUIETLY(cuCtxSynchronize);
            TRIODE_CU_QUIETLY(cuMemFreeHost, data);
          }};
}

PoolUsage pool_usage() { return Pool::instance().usage(); }
void trim_pool() { Pool::instance().trim(); }

void copy(void* to, const void* from, std::size_t bytes, Direction direction,
          const std::optional<Stream>& stream) {
  if (bytes == 0) return;
  CUstream queue = stream ? detail::stream_of(*stream) : nullptr;
  if (stream) detail::note_work(*stream);
  if (direction == Direction::on_device) {
    TRIODE_CU(cuMemcpyDtoDAsync, address_of(to), address_of(from), bytes, queue);
  } else if (direction == Direction::to_device) {
    stream ? TRIODE_CU(cuMemcpyHtoDAsync, address_of(to), from, bytes, queue)
           : TRIODE_CU(cuMemcpyHtoD, address_of(to), from, bytes);
  } else {
    stream ? TRIODE_CU(cuMemcpyDtoHAsync, to, address_of(from), bytes, queue)
           : TRIODE_CU(cuMemcpyDtoH, to, address_of(from), bytes);
  }
}

}  // namespace triode::cuda

#include "staging.hpp"

#include <array>
#include <cstring>
#include <mutex>

#include <triode/runtime.hpp>

#include "driver.hpp"

namespace triode::cuda::detail {
namespace {

constexpr std::size_t stage_bytes = 4 << 20;

struct Stage {
  std::shared_ptr<void> memory = allocate_pinned(stage_bytes);
  Event arrived;
};

bool is_pinned(const void* host) {
  unsigned type = 0;
  CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* answer = &type;
  // Unlike the call for one attribute, this one is no error for memory that CUDA does not know.
  TRIODE_CU(cuPointerGetAttributes, 1, &wanted, &answer, address_of(host));
  return type != 0;
}

void copy_on_threads(void* to, const void* from, std::size_t bytes) {
  const auto some = [&](triode_int begin, triode_int end) {
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin,
                end - begin);
  };
  runtime::share_out(static_cast<triode_int>(bytes), static_cast<double>(bytes) / 8, some, true);
}

}  // namespace

void copy_staged(void* to, const void* from, std::size_t bytes, Direction direction) {
  const bool up = direction == Direction::to_device;
  if (bytes <= stage_bytes || is_pinned(up ? from : to)) return copy(to, from, bytes, direction);
  // They are never freed, because the driver may have gone by the time that the process ends.
  static auto& stages = *new std::array<Stage, 2>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto length = [&](std::size_t start) { return std::min(stage_bytes, bytes - start); };
  const auto stage_at = [&](std::size_t start) -> Stage& {
    return stages.at(start / stage_bytes % 2);
  };
  auto* target = static_cast<char*>(to);
  const auto* source = static_cast<const char*>(from);
  for (std::size_t start = 0; start < bytes + stage_bytes; start += stage_bytes) {
    if (const Stage& next = stage_at(start); start < bytes) {
      if (up) copy_on_threads(next.memory.get(), source + start, length(start));
      up ? copy(target + start, next.memory.get(), length(start), direction, Stream())
         : copy(next.memory.get(), source + start, length(start), direction, Stream());
      next.arrived.record();
    }
    if (start == 0) continue;
    const std::size_t last = start - stage_bytes;
    stage_at(last).arrived.synchronize();
    if (!up) copy_on_threads(target + last, stage_at(last).memory.get(), length(last));
  }
}

}  // namespace triode::cuda::detail

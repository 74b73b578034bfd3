// Memory for the duration of one call.

#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <optional>
#include <utility>

namespace triode::python {

/// The standard library's monotonic resource takes a tenth of a short call, since none of it can be
/// inlined.
class Scratch final : public std::pmr::memory_resource {
 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): that would let the buffer be zeroed.
  Scratch() {}

  template <class T>
  T* take(std::size_t count) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
    return static_cast<T*>(do_allocate(count * sizeof(T), alignof(T)));
  }

 private:
  static constexpr std::size_t alignment = alignof(std::max_align_t);

  void* do_allocate(std::size_t bytes, std::size_t) override {
    const std::size_t padded = (bytes + alignment - 1) / alignment * alignment;
    if (padded <= buffer_.size() - used_)
      return buffer_.data() + std::exchange(used_, used_ + padded);
    if (!overflow_) overflow_.emplace();
    return overflow_->allocate(bytes);
  }
  void do_deallocate(void*, std::size_t, std::size_t) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  /// Enough for a call with some forty arrays to leave the heap alone.
  alignas(alignment) std::array<std::byte, 4096> buffer_;
  std::size_t used_ = 0;
  std::optional<std::pmr::monotonic_buffer_resource> overflow_;
};

}  // namespace triode::python

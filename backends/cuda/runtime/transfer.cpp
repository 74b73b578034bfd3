// Copying strided arrays between the host and the device.
//
// Elements move in the order of the device's memory. Unless the host's lie in that order too, they
// pass through a packed buffer. Gaps on either side are left as they are.

#include <algorithm>
#include <cstring>
#include <numeric>

#include <triode/cuda_array.hpp>

#include "driver.hpp"
#include "staging.hpp"

namespace triode::cuda {
namespace {

/// Strides count bytes.
struct Axis {
  std::int64_t extent;
  std::int64_t host;
  std::int64_t device;
};

using Side = std::int64_t Axis::*;

/// Joins the axes that follow each other in memory on one side. The last of the result is a run of
/// bytes.
std::vector<Axis> merged(const std::vector<Axis>& axes, Side side, std::int64_t width) {
  std::vector<Axis> result{{width, 1, 1}};
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    Axis& inner = result.front();
    if ((*axis).*side == inner.extent * inner.*side) {
      inner.extent *= axis->extent;
    } else {
      result.insert(result.begin(), *axis);
    }
  }
  return result;
}

/// Visits the start of everything inside the given axes, in order.
template <class Visit>
void each(std::span<const Axis> axes, Side side, char* start, const Visit& visit) {
  if (axes.empty()) return visit(start);
  for (std::int64_t k = 0; k < axes.front().extent; ++k) {
    char* next = start + k * axes.front().*side;
    axes.size() == 1 ? visit(next) : each(axes.subspan(1), side, next, visit);
  }
}

class Transfer {
 public:
  Transfer(const Tensor& host, const Tensor& device, Direction direction)
      : host_(host.as<char>()), device_(device.as<char>()), up_(direction == Direction::to_device) {
    const std::int64_t width = size_of(host.dtype);
    std::vector<Axis> axes;
    bytes_ = width;
    for (int k = 0; k < host.rank(); ++k) {
      Axis axis{host.shape[k], host.strides[k] * width, device.strides[k] * width};
      if (axis.extent == 1 || (axis.host == 0 && axis.device == 0)) continue;
      if (axis.device < 0) {
        host_ += (axis.extent - 1) * axis.host;
        device_ += (axis.extent - 1) * axis.device;
        axis = {axis.extent, -axis.host, -axis.device};
      }
      axes.push_back(axis);
      bytes_ *= axis.extent;
    }
    std::ranges::stable_sort(axes, std::greater(), &Axis::device);
    on_host_ = merged(axes, &Axis::host, width);
    on_device_ = merged(axes, &Axis::device, width);
  }

  void run(const std::optional<Stream>& stream) const {
    const bool dense = on_host_.size() == 1 && on_device_.size() == 1;
    if (dense) return copy_run(host_, device_, bytes_, stream);
    if (stream) stream->synchronize();
    if (on_host_.size() == 1) return move(host_);
    const auto packed = std::make_unique_for_overwrite<char[]>(bytes_);
    if (up_) pack(packed.get());
    move(packed.get());
    if (!up_) pack(packed.get());
  }

 private:
  void copy_run(char* host, char* device, std::int64_t bytes,
                const std::optional<Stream>& stream = {}) const {
    char *to = up_ ? device : host, *from = up_ ? host : device;
    const Direction direction = up_ ? Direction::to_device : Direction::to_host;
    stream ? copy(to, from, bytes, direction, stream)
           : detail::copy_staged(to, from, bytes, direction);
  }

  /// Or unpack, on the way down.
  void pack(char* packed) const {
    const std::int64_t run = on_host_.back().extent;
    each(std::span(on_host_).first(on_host_.size() - 1), &Axis::host, host_, [&](char* own) {
      up_ ? std::memcpy(packed, own, run) : std::memcpy(own, packed, run);
      packed += run;
    });
  }

  /// The driver moves a plane of rows at a time, if they do not overlap.
  void move(char* packed) const {
    const std::int64_t run = on_device_.back().extent;
    std::span outer = std::span(on_device_).first(on_device_.size() - 1);
    Axis rows{1, 0, run};
    if (!outer.empty() && outer.back().device >= run && outer.back().device <= INT32_MAX) {
      rows = outer.back();
      outer = outer.first(outer.size() - 1);
    }
    each(outer, &Axis::device, device_, [&](char* plane) {
      rows.extent == 1 ? copy_run(packed, plane, run) : copy_plane(packed, plane, run, rows);
      packed += run * rows.extent;
    });
  }

  void copy_plane(char* packed, char* plane, std::int64_t run, const Axis& rows) const {
    CUDA_MEMCPY2D plan{};
    plan.srcMemoryType = up_ ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    plan.dstMemoryType = up_ ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    plan.srcHost = plan.dstHost = packed;
    plan.srcDevice = plan.dstDevice = detail::address_of(plane);
    plan.srcPitch = up_ ? run : rows.device;
    plan.dstPitch = up_ ? rows.device : run;
    plan.WidthInBytes = run;
    plan.Height = rows.extent;
    TRIODE_CU(cuMemcpy2DUnaligned, &plan);
  }

  char* host_;
  char* device_;
  bool up_;
  std::int64_t bytes_;
  std::vector<Axis> on_host_;
  std::vector<Axis> on_device_;
};

}  // namespace

void transfer(const Tensor& from, const Tensor& to, const std::optional<Stream>& stream) {
  if (from.dtype != to.dtype)
    detail::raise("TypeError",
                  format("cannot copy {} into {}", numpy_name(from.dtype), numpy_name(to.dtype)));
  if (from.shape != to.shape)
    detail::raise("ValueError", format("cannot copy shape ({}) into shape ({})", join(from.shape),
                                       join(to.shape)));
  if (from.place.empty() == to.place.empty())
    fail("a transfer is between the host and the device, and both arrays lie on one of them");
  if (std::ranges::any_of(from.shape, [](std::int64_t extent) { return extent <= 0; })) return;
  from.place.empty() ? Transfer(from, to, Direction::to_device).run(stream)
                     : Transfer(to, from, Direction::to_host).run(stream);
}

}  // namespace triode::cuda

// Mirrors: for a container on the host one like it on the device, and the other way round.

#pragma once

#include <triode/ir/remap.hpp>

namespace triode::offload {

class Mirrors {
 public:
  /// Gives a container that is not a view its mirror, and returns what a region must own for that.
  /// `exposed` says that views or carries rely on its strides.
  std::vector<Container> add(const Container& original, bool exposed);

  /// Each leaves alone what already lies on that side, or has no mirror.
  template <class T>
  T on_device(const T& thing) {
    return to_device_(thing);
  }
  template <class T>
  T on_host(const T& thing) {
    return to_host_(thing);
  }

  Op upload(const Window& part, const Span& span);
  Op download(const Window& part, const Span& span);

 private:
  Remap to_device_;
  Remap to_host_;
};

}  // namespace triode::offload

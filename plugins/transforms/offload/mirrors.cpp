#include "mirrors.hpp"

#include <numeric>

#include "device.hpp"

namespace triode::offload {
namespace {

/// A unit stride stays the fastest, so that kernels coalesce as they would have.
Layout packed(const Container& array) {
  std::vector<int> order(array.rank());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](int axis) { return array.strides()[axis] != 1; });
  return Layout::dense(array.shape(), order);
}

}  // namespace

std::vector<Container> Mirrors::add(const Container& original, bool exposed) {
  const bool up = !is_on_device(original);
  const std::string name = (up ? "gpu_" : "host_") + original.name();
  const auto make = [&](Container::Role role, Layout layout) {
    return Container(role, name, original.dtype(), std::move(layout)).placed(up ? device : "");
  };
  std::vector<Container> made;
  if (original.role() == Container::Role::carried) {
    made = {make(original.role(), original.layout())};
  } else if (original.layout().order || !exposed) {
    made = {make(Container::Role::temporary,
                 original.layout().order ? original.layout() : packed(original))};
  } else {
    // The same strides, in a span from its lowest element to its highest.
    Sym below = 0;
    Sym above = 0;
    for (int axis = 0; axis < original.rank(); ++axis) {
      const Sym reach = max(original.shape()[axis] - 1, 0) * original.strides()[axis];
      below = below + max(-reach, 0);
      above = above + max(reach, 0);
    }
    made = {make(Container::Role::temporary, Layout::dense({below + above + 1}))};
    made.push_back(Container::view(name, original.dtype(), original.layout(), made.front(), below));
  }
  (up ? to_device_ : to_host_).set(original, made.back());
  return made;
}

Op Mirrors::upload(const Window& part, const Span& span) {
  return transfer({part.dims, on_host(part.memlet)}, {part.dims, on_device(part.memlet)}, span);
}

Op Mirrors::download(const Window& part, const Span& span) {
  return transfer({part.dims, on_device(part.memlet)}, {part.dims, on_host(part.memlet)}, span);
}

}  // namespace triode::offload

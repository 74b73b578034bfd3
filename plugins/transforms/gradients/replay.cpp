// Running code a second time, in the reverse sweep, without touching the function's memory.

#include "reverser.hpp"

namespace triode::gradients {
namespace {

/// All that the accesses may touch: an axis is whole unless they all have one fixed subscript
/// there.
Window reach_of(const Footprint& accesses) {
  Window all = whole(accesses.front().container());
  for (std::size_t axis = all.memlet.index.size(); axis-- > 0;) {
    const Sym& first = accesses.front().element.index[axis];
    const auto agrees = [&](const Access& access) {
      return access.element.index[axis] == first && !first.symbols().intersects(access.inner);
    };
    if (!std::ranges::all_of(accesses, agrees)) continue;
    all.memlet.index[axis] = first;
    all.dims.erase(all.dims.begin() + static_cast<std::ptrdiff_t>(axis));
  }
  return all;
}

}  // namespace

std::vector<Window> operands_of(const Region& code) {
  const Effects& effects = code.effects();
  std::map<Container, std::map<Container, Footprint>> by_root;
  for (const Access& access : footprint(Op(Branch{Expr::condition(1), code}, {})))
    by_root[access.container().root()][access.container()].push_back(access);
  std::vector<Window> windows;
  for (const auto& [root, names] : by_root) {
    const bool is_plain = std::ranges::none_of(names, [](const auto& name) {
      return std::ranges::any_of(name.second, &Access::anywhere);
    });
    if (!is_plain || (names.size() > 1 && effects.writes.contains(root))) {
      windows.push_back(whole(root));
    } else {
      for (const auto& [name, accesses] : names) windows.push_back(reach_of(accesses));
    }
  }
  return windows;
}

Container Reverser::stand_in(const Container& root, const Region& code, Remap& remap, Draft& out) {
  Container copy = out.like(root, root.name(), root.dtype(), true);
  if (root.role() == Container::Role::carried) {
    const Container storage = copy;
    copy = out.declare({root.role(), root.name(), root.dtype(), root.layout()});
    out.add(Carry{{{copy, storage}}});
  }
  remap.set(root, copy);
  for (const Container& view : code.effects().touched())
    if (view != root && view.root() == root) take_place(out.declare(remap(view)), view);
  take_place(copy, root);
  return copy;
}

void Reverser::take_place(const Container& copy, const Container& original,
                          std::function<Index(const Index&)> index) {
  adjoints_.storage.share(copy, original);
  if (!adjoints_.active(original)) return;
  adjoints_.active.add(copy.root());
  adjoints_.shadows.share(copy, original, std::move(index));
}

Remap Reverser::isolate(const Region& code, const std::function<bool(const Container&)>& is_exempt,
                        Draft& out) {
  Remap remap;
  for (const Window& window : operands_of(code)) {
    const Container& name = window.memlet.container;
    if (is_exempt(name.root())) continue;
    const bool is_written = code.effects().writes.contains(name.root());
    const Window start{window.dims, tape_.recall(perhaps(reading(window)))};
    if (!is_written && start.memlet.container == name) continue;
    if (code.effects().exposed.contains(name)) {
      out.copy(whole(stand_in(name, code, remap, out)), tape_.recall(whole(name)));
    } else if (!is_written) {
      remap.set(name, start.memlet.container);
      take_place(start.memlet.container, name);
    } else {
      const Container copy = out.temporary(name.name(), name.dtype(), window.shape());
      Draft fill{out.span};
      fill.copy(whole(copy), start);
      Sym is_valid = 1;
      std::vector<std::size_t> kept;
      for (std::size_t axis = 0; axis < window.memlet.index.size(); ++axis) {
        const Sym& subscript = window.memlet.index[axis];
        if (std::ranges::any_of(window.dims,
                                [&](const Dim& d) { return subscript.uses(d.index); })) {
          kept.push_back(axis);
        } else {
          is_valid = is_valid && 0 <= subscript && subscript < name.shape()[axis];
        }
      }
      out.add(guarded(is_valid, fill.region(), tape_.facts(), out.span));
      remap.set(name, copy, [kept](const Index& element) {
        Index index;
        for (const std::size_t axis : kept) index.push_back(element[axis]);
        return index;
      });
      take_place(copy, name, [window](const Index& index) { return window.at(index).index; });
    }
  }
  return remap;
}

}  // namespace triode::gradients

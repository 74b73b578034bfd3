#include "draft.hpp"

namespace triode::gradients {

void Draft::add(const Region& region) {
  ops.insert(ops.end(), region.ops().begin(), region.ops().end());
  locals.insert(locals.end(), region.locals().begin(), region.locals().end());
}

Container Draft::temporary(std::string name, DType dtype, Shape shape) {
  return declare(Container::temporary(std::move(name), dtype, std::move(shape)));
}

Memlet Draft::variable(std::string name, const Expr& value) {
  Memlet scalar{temporary(std::move(name), value.dtype())};
  add(Tasklet{scalar, value});
  return scalar;
}

Sym Draft::let(std::string name, const Expr& value) {
  const Symbol symbol(std::move(name));
  add(Let{symbol, value});
  return symbol;
}

Container Draft::like(const Container& original, std::string name, DType dtype, bool same_strides) {
  if (original.layout().order)
    return declare({Container::Role::temporary, std::move(name), dtype, original.layout()});
  if (!same_strides) return temporary(std::move(name), dtype, original.shape());
  const auto [origin, length] = origin_and_span(original);
  const Container storage = temporary(name, dtype, {length});
  return declare(Container::view(std::move(name), dtype, original.layout(), storage, origin));
}

namespace {

/// A map over the shape of a window, with a tasklet for each position.
Op for_each_position(const Window& window, const std::function<Tasklet(const Index&)>& make,
                     const Span& span) {
  std::vector<Dim> dims;
  Index position;
  for (const Sym& extent : window.shape())
    position.emplace_back(dims.emplace_back(Dim{Symbol("i"), 0, extent}).index);
  return over(dims, make(position), span);
}

}  // namespace

void Draft::copy(const Window& to, const Window& from,
                 const std::function<Expr(const Expr&)>& change) {
  const auto assignment = [&](const Index& position) {
    const Expr value(from.at(position));
    return Tasklet{to.at(position),
                   (change ? change(value) : value).cast(to.memlet.container.dtype())};
  };
  add(for_each_position(to, assignment, span));
}

void Draft::accumulate(const Window& to, const Window& from) {
  const auto addition = [&](const Index& position) {
    return Tasklet{to.at(position), Expr(from.at(position)), Prim::add};
  };
  add(for_each_position(to, addition, span));
}

void Draft::clear(const Window& window) {
  add(over(window.dims, {window.memlet, zero(window.memlet.container.dtype())}, span));
}

Sym bytes_of(const Shape& shape, DType dtype) { return size_of(dtype) * product(shape); }

std::pair<Sym, Sym> origin_and_span(const Container& array) {
  if (array.layout().order) return {0, product(array.shape())};
  Sym origin = 0;
  Sym length = 1;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const Sym reach = array.strides()[axis] * max(array.shape()[axis] - 1, 0);
    origin = origin + max(-reach, 0);
    length = length + max(reach, -reach);
  }
  return {origin, length};
}

Region expanded(const Region& region,
                const std::function<std::optional<Region>(const Op&)>& change) {
  Draft result{.locals = region.locals()};
  for (const Op& old : region.ops()) {
    const Op op = old.with_each_region([&](const Region& body) { return expanded(body, change); });
    const std::optional<Region> replacement = change(op);
    replacement ? result.add(*replacement) : result.add(op);
  }
  return result.region();
}

Region part_of(const Region& region, int begin, int end) {
  std::vector<Container> locals = region.locals();
  std::erase_if(locals, [&](const Container& c) { return region.users(c).front() < begin; });
  return Region({region.ops().begin() + begin, region.ops().begin() + end}, std::move(locals));
}

FlatSet<Container> stores_of(const Op& op) {
  FlatSet<Container> roots;
  walk(op, [&](const Op& part) {
    if (is_a<Tasklet, Call, Invoke>(part))
      for (const Container& written : part.effects().writes) roots.insert(written.root());
  });
  return roots;
}

bool may_write(const Region& region, const Container& root) {
  FlatSet<Container> names({root});
  for (std::size_t known = 0; known != names.size();) {
    known = names.size();
    walk(region, [&](const Op& op) {
      if (const auto* carry = op.as<Carry>())
        for (const auto& [target, source] : carry->moves)
          if (names.contains(source.root())) names.insert(target);
    });
  }
  return std::ranges::any_of(region.ops(),
                             [&](const Op& op) { return stores_of(op).intersects(names); });
}

}  // namespace triode::gradients

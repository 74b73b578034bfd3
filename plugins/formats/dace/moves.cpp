// Copies between arrays and streams.

#include "code.hpp"

namespace triode::dace {
namespace {

/// Where the shapes differ, the elements are taken in row-major order on both sides.
void copy(const Surroundings& around, Elements from, const Elements& to,
          const std::shared_ptr<const Node>& resolution) {
  Builder& builder = around.builder;
  if (from.first().container.root() == to.first().container.root()) {
    const Container held = builder.temporary(from.dtype, Layout::dense(from.shape));
    builder.nest(Nest::Kind::map, from.shape, {}, [&](const Index& k) {
      builder.emit(Tasklet{{held, k}, Expr(from.at(k))});
    });
    from.at = [held](const Index& k) { return Memlet{held, k}; };
  }
  builder.require(product(from.shape) <= product(to.shape), "ValueError",
                  "{} elements are copied into {}", {product(from.shape), product(to.shape)});
  builder.nest(Nest::Kind::map, from.shape, {}, [&](const Index& k) {
    Index there = k;
    if (from.shape.size() != to.shape.size() || (from.shape.size() > 1 && from.shape != to.shape)) {
      Sym flat = Container::temporary("", from.dtype, from.shape).address(k);
      there.resize(to.shape.size());
      for (std::size_t axis = there.size(); axis-- > 0; flat = floor_div(flat, to.shape[axis]))
        there[axis] = builder.simplify(axis == 0 ? flat : mod(flat, to.shape[axis]));
    }
    Code(around).store(to.at(there), {Expr(from.at(k))}, resolution);
  });
}

void unload(Builder& builder, const Stream& stream, const Elements& array) {
  if (array.shape.size() > 1) builder.refuse("a stream can be emptied only into a vector");
  const Sym count = min(builder.symbol(stream.size()), product(array.shape));
  builder.nest(Nest::Kind::loop, {count}, {}, [&](const Index& k) {
    builder.emit(
        Tasklet{array.at(Index(array.shape.size(), k[0])), stream.pop(builder).cast(array.dtype)});
  });
}

}  // namespace

void move(const Surroundings& around, const Port& source, const Port& target) {
  Builder& builder = around.builder;
  const auto* from = std::get_if<Stream>(&source.what);
  const auto* to = std::get_if<Stream>(&target.what);
  const auto push = [&](const Expr& value) { to->push(builder, value.cast(to->dtype())); };
  if (const auto* number = std::get_if<Typed>(&source.what))
    return to ? push(number->expr)
              : Code(around).store(std::get<Elements>(target.what).first(), *number,
                                   target.resolution);
  if (from)
    return to ? from->drain(builder, push)
              : unload(builder, *from, std::get<Elements>(target.what).squeezed());
  const Elements array = std::get<Elements>(source.what).squeezed();
  if (to)
    return builder.nest(Nest::Kind::loop, array.shape, {},
                        [&](const Index& k) { push(Expr(array.at(k))); });
  copy(around, array, std::get<Elements>(target.what).squeezed(), target.resolution);
}

}  // namespace triode::dace

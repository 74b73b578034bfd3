#include "stream.hpp"

namespace triode::dace {
namespace {

constexpr std::int64_t first_capacity = 64;

Expr load(const Container& scalar) { return Expr(Memlet{scalar}); }

Container counter_at(Builder& builder, const std::string& name, std::int64_t initial) {
  Container scalar = builder.declare(Container::temporary(name, DType::i64));
  builder.emit(Tasklet{{scalar}, Expr(Sym(initial))});
  return scalar;
}

}  // namespace

Stream::Stream(Builder& builder, const std::string& name, DType dtype)
    : buffer_(builder.declare({Container::Role::carried, name, dtype})),
      capacity_(counter_at(builder, name + "_capacity", first_capacity)),
      begin_(counter_at(builder, name + "_begin", 0)),
      end_(counter_at(builder, name + "_end", 0)) {
  builder.emit(
      Carry{{{buffer_, builder.declare(Container::temporary(name, dtype, {first_capacity}))}}});
}

Container Stream::elements(Builder& builder) const {
  return builder.declare(Container::view(
      buffer_.name(), dtype(), Layout::dense({builder.symbol(load(capacity_))}), buffer_, 0));
}

void Stream::push(Builder& builder, const Expr& value) const {
  const Expr held = builder.hold(value);
  builder.branch({Prim::eq, {load(end_), load(capacity_)}}, [&] {
    const Container old = elements(builder);
    const Sym first = builder.symbol(load(begin_));
    const Sym count = builder.symbol(size());
    const Container larger = builder.declare(
        Container::temporary(buffer_.name(), dtype(), {2 * count + first_capacity}));
    builder.nest(Nest::Kind::map, {count}, {}, [&](const Index& k) {
      builder.emit(Tasklet{{larger, k}, Expr(Memlet{old, {first + k[0]}})});
    });
    builder.emit(Carry{{{buffer_, larger}}});
    builder.emit(Tasklet{{capacity_}, Expr(larger.shape()[0])});
    builder.emit(Tasklet{{begin_}, Expr(Sym(0))});
    builder.emit(Tasklet{{end_}, Expr(count)});
  });
  const Sym position = builder.symbol(load(end_));
  builder.emit(Tasklet{{elements(builder), {position}}, held});
  builder.emit(Tasklet{{end_}, Expr(position + 1)});
}

Expr Stream::pop(Builder& builder) const {
  builder.emit(
      Check{{Prim::lt, {load(begin_), load(end_)}}, "IndexError", "pop from an empty stream"});
  const Sym position = builder.symbol(load(begin_));
  Expr value = builder.hold(Expr(Memlet{elements(builder), {position}}));
  builder.emit(Tasklet{{begin_}, Expr(position + 1)});
  return value;
}

void Stream::drain(Builder& builder, const std::function<void(const Expr&)>& body,
                   const std::function<Expr()>& stop) const {
  const Builder::Block loop = builder.record(1, false, [&] {
    const Builder::Block self = builder.block();
    const Expr empty(Prim::le, {size(), Expr(Sym(0))});
    builder.branch(stop ? empty | stop() : empty, [&] { builder.exit(Exit::Kind::break_, self); });
    body(pop(builder));
  });
  builder.attach(While{}, {loop});
}

}  // namespace triode::dace

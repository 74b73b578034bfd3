#include <triode/ir/graph_builder.hpp>

#include <utility>

namespace triode {
namespace {

const Memlet& element(const Expr& target) {
  if (target.load() == nullptr) fail("only an element of a container can be assigned to");
  return *target.load();
}

}  // namespace

Expr constant_like(const Expr& other, double value) {
  const DType dtype = other.dtype();
  if (!is_inexact(dtype) && Scalar::of(value).cast(dtype).cast(DType::f64).real != value)
    fail("{} is not a value of type {}", Scalar::of(value), dtype);
  return Expr::number(value, dtype);
}

Sym GraphBuilder::index(std::string name) {
  const Symbol symbol(std::move(name));
  head_.parameters.emplace_back(symbol);
  return symbol;
}

GraphBuilder::Array GraphBuilder::argument(std::string name, DType dtype, Shape shape) {
  const Container container(Container::Role::argument, std::move(name), dtype,
                            Layout::dense(std::move(shape)));
  head_.parameters.emplace_back(container);
  return {container};
}

void GraphBuilder::require(const Sym& condition) { head_.requirements.push_back(condition); }

GraphBuilder::Array GraphBuilder::temporary(std::string name, DType dtype, Shape shape) {
  return {locals_.emplace_back(Container::temporary(std::move(name), dtype, std::move(shape)))};
}

void GraphBuilder::emit(Op::Variant what) { ops_.emplace_back(std::move(what), span_); }

void GraphBuilder::assign(const Expr& target, const Expr& value) {
  emit(Tasklet{element(target), value});
}

void GraphBuilder::assign(const Expr& target, double value) {
  assign(target, constant_like(target, value));
}

void GraphBuilder::accumulate(const Expr& target, const Expr& value, Prim reduction) {
  emit(Tasklet{element(target), value, reduction});
}

Region GraphBuilder::nested(const std::function<void()>& body) {
  // The outer region waits here, and comes back even if the body throws.
  struct Outer {
    GraphBuilder& builder;
    std::vector<Op> ops = std::exchange(builder.ops_, {});
    std::vector<Container> locals = std::exchange(builder.locals_, {});
    ~Outer() {
      builder.ops_ = std::move(ops);
      builder.locals_ = std::move(locals);
    }
  };
  const Outer outer{*this};
  body();
  return region();
}

void GraphBuilder::nest(Nest::Kind kind, std::string index, const Range& range, const Body& body) {
  const Dim dim{Symbol(std::move(index)), range.begin, range.end};
  const Nest::Order order = kind == Nest::Kind::reduce ? Nest::Order::open : Nest::Order::fixed;
  emit(Nest{kind, {dim}, nested([&] { body(dim.index); }), "", order});
}

void GraphBuilder::map(std::string index, const Range& range, const Body& body) {
  nest(Nest::Kind::map, std::move(index), range, body);
}

void GraphBuilder::reduce(std::string index, const Range& range, const Body& body) {
  nest(Nest::Kind::reduce, std::move(index), range, body);
}

void GraphBuilder::loop(std::string index, const Range& range, const Body& body) {
  nest(Nest::Kind::loop, std::move(index), range, body);
}

void GraphBuilder::branch(const Expr& condition, const std::function<void()>& then,
                          const std::function<void()>& otherwise) {
  emit(Branch{condition, nested(then), nested(otherwise)});
}

void GraphBuilder::return_(const std::vector<Container>& results) {
  std::vector<Return::Item> items;
  if (results.size() != 1) items.push_back({ResultKind::tuple, static_cast<int>(results.size())});
  for (const Container& result : results) {
    if (result.rank() == 0) {
      items.push_back({.kind = ResultKind::numpy_scalar, .scalar = Expr(Memlet{result})});
    } else {
      items.push_back({.kind = ResultKind::array, .array = result});
    }
  }
  emit(Return{items});
}

Program GraphBuilder::program(std::string name) const {
  Program result = head_;
  result.name = std::move(name);
  result.body = region();
  verify(result);
  return result;
}

}  // namespace triode

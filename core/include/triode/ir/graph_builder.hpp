// Writes a graph from the top down, in the shape of its text form.
//
//   GraphBuilder g;
//   const Sym n = g.index("N");
//   const auto x = g.argument("x", DType::f64, {n});
//   g.map("i", n, [&](const Sym& i) { g.assign(x(i), 2.0 * x(i)); });
//   const Program twice = g.program("twice");
//
// As everywhere in the IR, that subscripts are in bounds and that a map's iterations are
// independent are promises. The `shuffled` backend tests both.

#pragma once

#include <functional>

#include <triode/ir/program.hpp>

namespace triode {

class GraphBuilder {
 public:
  /// A container that can be subscripted: `a(i, j)`, or `total()` for a scalar.
  struct Array : Container {
    template <class... Subscripts>
    Expr operator()(const Subscripts&... index) const {
      return Expr(Memlet{*this, {Sym(index)...}});
    }
  };

  /// `end`, or `{begin, end}`.
  struct Range {
    Range(Sym last) : end(std::move(last)) {}
    Range(std::int64_t last) : end(last) {}
    Range(Sym first, Sym last) : begin(std::move(first)), end(std::move(last)) {}

    Sym begin;
    Sym end;
  };

  using Body = std::function<void(const Sym&)>;

  /// Every operation gets `span` as its source position.
  explicit GraphBuilder(Span span = {}) : span_(std::move(span)) {}

  // Parameters, in the order of these calls. Arrays are row-major.
  Sym index(std::string name);
  Array argument(std::string name, DType dtype, Shape shape = {});
  void require(const Sym& condition);

  /// Uninitialised, and owned by the region that is being written.
  Array temporary(std::string name, DType dtype, Shape shape = {});

  /// `target` is an element of a container.
  void assign(const Expr& target, const Expr& value);
  void assign(const Expr& target, double value);
  void accumulate(const Expr& target, const Expr& value, Prim reduction = Prim::add);

  void map(std::string index, const Range& range, const Body& body);
  /// The order of its sums is open.
  void reduce(std::string index, const Range& range, const Body& body);
  void loop(std::string index, const Range& range, const Body& body);
  void branch(
      const Expr& condition, const std::function<void()>& then,
      const std::function<void()>& otherwise = [] {});

  /// Returns one container, or a tuple of several. One of rank 0 is returned as a scalar.
  void return_(const std::vector<Container>& results);
  /// Any other operation.
  void emit(Op::Variant what);

  /// What has been written, for a transformation or an expansion to put in a program.
  Region region() const { return Region(ops_, locals_); }
  /// Throws Error if it is not well formed.
  Program program(std::string name) const;

 private:
  Region nested(const std::function<void()>& body);
  void nest(Nest::Kind kind, std::string index, const Range& range, const Body& body);

  Span span_;
  Program head_;
  std::vector<Op> ops_;
  std::vector<Container> locals_;
};

/// `value` as a constant of the type of `other`. Throws Error if that is an integer type which
/// cannot hold it.
Expr constant_like(const Expr& other, double value);

inline Expr operator+(const Expr& a, double b) { return a + constant_like(a, b); }
inline Expr operator-(const Expr& a, double b) { return a - constant_like(a, b); }
inline Expr operator*(const Expr& a, double b) { return a * constant_like(a, b); }
inline Expr operator/(const Expr& a, double b) { return a / constant_like(a, b); }
inline Expr operator+(double a, const Expr& b) { return constant_like(b, a) + b; }
inline Expr operator-(double a, const Expr& b) { return constant_like(b, a) - b; }
inline Expr operator*(double a, const Expr& b) { return constant_like(b, a) * b; }
inline Expr operator/(double a, const Expr& b) { return constant_like(b, a) / b; }

}  // namespace triode

// The library node "fft": the unscaled discrete Fourier transform along the last axis of a
// complex array, in its own precision. The attribute "direction" is "forward" or "inverse". One
// operand may be real instead, of length n, and the other then has just the first n // 2 + 1
// frequencies.

#include <numbers>

#include <triode/ir/nests.hpp>
#include <triode/plugin/library.hpp>

namespace {
using namespace triode;

DType type_of(const Window& operand) { return operand.memlet.container.dtype(); }

struct Fft final : LibraryNode {
  static constexpr auto name = "fft";
  static constexpr auto help = "The discrete Fourier transform along the last axis";

  Verdict check(const Call& call) const override {
    if (call.inputs.size() != 1 || call.outputs.size() != 1)
      return refuse({}, "it takes one input and one output");
    const DType from = type_of(call.inputs[0]);
    const DType to = type_of(call.outputs[0]);
    if (real_type(from) != real_type(to) || !is_complex(promote(from, to)) ||
        call.inputs[0].dims.empty() || call.inputs[0].dims.size() != call.outputs[0].dims.size())
      return refuse({},
                    "its operands must be arrays of one rank and precision, of which one at least "
                    "is complex");
    const auto direction = call.attributes.find("direction");
    if (direction == call.attributes.end() ||
        (direction->second != "forward" && direction->second != "inverse"))
      return refuse({}, "its direction must be 'forward' or 'inverse'");
    return legal;
  }

  std::optional<Region> tangent(const Call& call, const Derivatives& d,
                                const Span& span) const override {
    return Region({Op(Call{name, {*d.inputs[0]}, {*d.outputs[0]}, call.attributes}, span)});
  }

  /// The transform in the other direction. One into real numbers counts each frequency twice, but
  /// for those that are their own mirror images.
  std::optional<Region> adjoint(const Call& call, const Derivatives& d,
                                const Span& span) const override {
    const Window &from = *d.outputs[0], &to = *d.inputs[0];
    Call back{name, {from}, {to}, call.attributes};
    back.attributes["direction"] =
        call.attributes.at("direction") == "forward" ? "inverse" : "forward";
    if (type_of(from) == type_of(to)) return Region({Op(back, span)});

    const bool to_real = !is_complex(type_of(to));
    const Window half = whole(Container::temporary("spectrum", type_of(to_real ? from : to),
                                                   (to_real ? from : to).shape()));
    (to_real ? back.inputs : back.outputs)[0] = half;
    const Index& at = half.memlet.index;
    const Sym is_single =
        equal(at.back(), 0) || equal(2 * at.back(), (to_real ? to : from).shape().back());
    const DType part = real_type(type_of(to));
    const Expr weight = select(Expr::condition(is_single), Expr::number(1, part),
                               Expr::number(to_real ? 0.5 : 2, part));
    const Expr given(to_real ? from.at(at) : half.memlet);
    const Expr weighted(Prim::complex,
                        {Expr(Prim::real, {given}) * weight, Expr(Prim::imag, {given}) * weight});
    std::vector ops{over(half.dims, {to_real ? half.memlet : to.at(at), weighted}, span),
                    Op(back, span)};
    if (!to_real) std::swap(ops[0], ops[1]);
    return Region(ops, {half.memlet.container});
  }
};

/// Stockham's algorithm. Each pass takes one prime factor out of the length, and writes from one
/// row of `work_` to the other, so the result needs no reordering.
class Stockham {
 public:
  Stockham(const Call& call, const Span& span)
      : call_(call),
        span_(span),
        n_((is_complex(type_of(call.inputs[0])) ? call.outputs : call.inputs)[0].shape().back()) {}

  Region region() const {
    const Shape shape = call_.outputs[0].shape();
    std::vector<Dim> batch;
    Index lane;
    for (const Sym& extent : std::span(shape).first(shape.size() - 1))
      lane.emplace_back(batch.emplace_back(Dim{Symbol("lane"), 0, extent}).index);
    const Region body = transform(lane);
    const Region roots({fill_roots()}, {roots_});
    return concatenate(roots,
                       batch.empty() ? body : Region({op(Nest{Nest::Kind::map, batch, body})}));
  }

 private:
  using Ops = std::vector<Op>;

  Op op(Op::Variant what) const { return Op(std::move(what), span_); }
  Op set(const Memlet& target, const Expr& value) const { return op(Tasklet{target, value}); }
  Op break_if(const Sym& condition) const {
    return op(Branch{Expr::condition(condition), Region({op(Exit{Exit::Kind::break_})})});
  }
  Op loop(const Sym& begin, const Sym& end, const std::function<Ops(const Sym&)>& body) const {
    const Dim dim{Symbol("k"), begin, end};
    return op(Nest{Nest::Kind::loop, {dim}, Region(body(dim.index))});
  }

  Expr root(const Sym& k) const { return Expr(Memlet{roots_, {k}}); }
  Expr source(const Sym& k) const { return Expr(Memlet{work_, {row_, k}}); }
  Memlet target(const Sym& k) const { return {work_, {1 - Sym(row_), k}}; }

  Op fill_roots() const {
    const double turn = (call_.attributes.at("direction") == "inverse" ? 2 : -2) * std::numbers::pi;
    return loop(0, n_, [&](const Sym& k) {
      const Expr angle =
          Expr::number(turn, DType::f64) * (Expr(k).cast(DType::f64) / Expr(n_).cast(DType::f64));
      const Expr value(Prim::complex, {Expr(Prim::cos, {angle}), Expr(Prim::sin, {angle})});
      return Ops{set({roots_, {k}}, value)};
    });
  }

  /// Leaves the smallest prime factor of `length` in `factor_`.
  Op find_factor(const Sym& length) const {
    const Symbol p("trial");
    return op(While{Region({op(Let{p, Expr(factor_)}), break_if(equal(mod(length, p), 0)),
                            set(factor_, Expr(select(p * p < length, p + 1, length)))})});
  }

  /// Calls body(j, q) for element j of each of the `stride_` interleaved transforms.
  Op each_butterfly(const Sym& part, const std::function<Ops(const Sym&, const Sym&)>& body) const {
    return loop(0, floor_div(part, stride_), [&](const Sym& j) {
      return Ops{loop(0, stride_, [&](const Sym& q) { return body(j, q); })};
    });
  }

  Op even_pass(const Sym& half) const {
    return each_butterfly(half, [&](const Sym& j, const Sym& q) {
      const Expr a = source(j * stride_ + q);
      const Expr b = source(j * stride_ + q + half);
      return Ops{set(target(2 * j * stride_ + q), a + b),
                 set(target((2 * j + 1) * stride_ + q), (a - b) * root(j * stride_))};
    });
  }

  Op odd_pass(const Sym& radix, const Sym& part) const {
    return each_butterfly(part, [&](const Sym& j, const Sym& q) {
      return Ops{loop(0, radix, [&](const Sym& r) {
        const Sym first = j * stride_ + q;
        const auto add = [&](const Sym& k) {
          return Ops{
              set(sum_, Expr(sum_) + source(first + k * part) * root(mod(k * r, radix) * part))};
        };
        return Ops{set(sum_, source(first)), loop(1, radix, add),
                   set(target((j * radix + r) * stride_ + q), Expr(sum_) * root(j * r * stride_))};
      })};
    });
  }

  Op passes() const {
    const Symbol length("length");
    const Symbol radix("radix");
    const Symbol part("part");
    return op(While{Region({
        op(Let{stride_, Expr(next_stride_)}),
        break_if(stride_ >= n_),
        op(Let{row_, Expr(next_row_)}),
        op(Let{length, Expr(floor_div(n_, stride_))}),
        set(factor_, Expr(Sym(2))),
        find_factor(length),
        op(Let{radix, Expr(factor_)}),
        op(Let{part, Expr(floor_div(n_, radix))}),
        op(Branch{Expr::condition(equal(radix, 2)), Region({even_pass(part)}),
                  Region({odd_pass(radix, part)})}),
        set(next_stride_, Expr(stride_ * radix)),
        set(next_row_, Expr(1 - Sym(row_))),
    })});
  }

  Region transform(const Index& lane) const {
    const auto at = [&](const Window& window, const Sym& k) {
      Index position = lane;
      position.push_back(k);
      return window.at(position);
    };
    const Symbol last("row");
    const Sym given = call_.inputs[0].shape().back();
    const auto load = [&](const Sym& k) {
      return Ops{set({work_, {0, k}}, Expr(at(call_.inputs[0], k)).cast(DType::c128))};
    };
    const auto mirror = [&](const Sym& k) {
      const Expr z(Memlet{work_, {0, n_ - k}});
      return Ops{set({work_, {0, k}},
                     Expr(Prim::complex, {Expr(Prim::real, {z}), -Expr(Prim::imag, {z})}))};
    };
    const Window& output = call_.outputs[0];
    const auto store = [&](const Sym& k) {
      return Ops{set(at(output, k), Expr(Memlet{work_, {last, k}}).cast(type_of(output)))};
    };
    return Region(
        {loop(0, given, load), loop(given, n_, mirror), set(next_stride_, Expr(Sym(1))),
         set(next_row_, Expr(Sym(0))), passes(), op(Let{last, Expr(next_row_)}),
         loop(0, output.shape().back(), store)},
        {work_, next_stride_.container, next_row_.container, factor_.container, sum_.container});
  }

  const Call& call_;
  Span span_;
  Sym n_;
  Container roots_{Container::Role::temporary, "roots", DType::c128, Layout::dense({n_})};
  Container work_{Container::Role::temporary, "work", DType::c128, Layout::dense({2, n_})};
  Memlet next_stride_{Container::temporary("next_stride", DType::i64)};
  Memlet next_row_{Container::temporary("next_row", DType::i64)};
  Memlet factor_{Container::temporary("factor", DType::i64)};
  Memlet sum_{Container::temporary("sum", DType::c128)};
  Symbol stride_{"stride"};
  Symbol row_{"row"};
};

struct Pure final : Expansion {
  static constexpr auto name = "fft.pure";
  static constexpr auto help = "Mixed-radix loops, which take quadratic time for a prime length";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    return Stockham(call, span).region();
  }
};

TRIODE_PLUGIN(Fft)
TRIODE_PLUGIN(Pure)

}  // namespace

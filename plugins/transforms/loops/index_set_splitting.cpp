// Cuts an innermost range wherever a subscript wraps around, as those of np.roll and of periodic
// boundaries do. Within each piece the subscript advances evenly, so a vector can follow it.
//
//   map (j in 0:N) { y[j] = x[(j + 1) % N] }
//   =>   loop (piece in 0:2) { map (j in start:stop) { y[j] = x[(start + 1) % N + j - start] } }
//
// Each piece starts where the last one stopped, and stops at the next cut. The cuts need thus not
// be known, nor their order, and there is still one copy of the body.

#include <triode/analysis/cost.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// Rewrites subscripts for a piece that begins at `start`, and collects the cuts that this needs.
class Straightener {
 public:
  Straightener(const Cursor& nest, Sym start)
      : dim_(nest.dims().back()),
        facts_(nest.facts().with(nest.dims())),
        known_(nest->effects().symbols),
        start_(std::move(start)) {
    for (const Dim& dim : nest.dims()) known_.insert(dim.index);
  }

  /// Each is the first point of a piece, unless it lies outside the range.
  std::vector<Sym> cuts;

  Region operator()(const Region& body) {
    return body.transform([&](const Op& op) {
      return op.with_elements([&](Memlet element) {
        for (Sym& subscript : element.index) subscript = (*this)(subscript);
        return element;
      });
    });
  }

 private:
  Sym operator()(const Sym& value) {
    Sym result = value.offset();
    for (const Term& term : value.terms()) {
      Sym part = term.coefficient;
      for (const Atom& factor : term.factors) part = part * (*this)(factor);
      result = result + part;
    }
    return result;
  }

  Sym operator()(const Atom& atom) {
    if (atom.kind() == Atom::Kind::symbol || !atom.symbols().contains(dim_.index))
      return atom.value();
    if (const std::optional<Sym> cut = wrap_of(atom)) {
      if (std::ranges::count(cuts, *cut) == 0) cuts.push_back(*cut);
      return atom.value().substitute(dim_.index, start_) +
             *atom.operands()[atom.kind() == Atom::Kind::select ? 1 : 0].slope(dim_.index) *
                 (dim_.index - start_);
    }
    std::vector<Sym> operands;
    for (const Sym& operand : atom.operands()) operands.push_back((*this)(operand));
    return combine(atom.kind(), operands);
  }

  /// The one place in the range where the atom may jump, if it advances evenly elsewhere.
  std::optional<Sym> wrap_of(const Atom& atom) const {
    if (!known_.includes(atom.symbols())) return std::nullopt;
    const std::span<const Sym> x = atom.operands();
    const auto slope = [&](const Sym& value) { return value.slope(dim_.index); };
    if (atom.kind() == Atom::Kind::mod) {
      if (slope(x[0]) != Sym(1) || slope(x[1]) != Sym(0) || !facts_.proves(dim_.extent() <= x[1]))
        return std::nullopt;
      return dim_.begin + x[1] - mod(x[0].substitute(dim_.index, dim_.begin), x[1]);
    }
    const Atom* test = atom.kind() == Atom::Kind::select ? x[0].atom() : nullptr;
    if (!test || test->kind() != Atom::Kind::non_negative || !slope(x[1]) ||
        slope(x[1]) != slope(x[2]))
      return std::nullopt;
    const Sym& margin = test->operands().front();
    const Sym rest = margin.substitute(dim_.index, 0);
    if (slope(margin) == Sym(1)) return -rest;
    return slope(margin) == Sym(-1) ? std::optional(rest + 1) : std::nullopt;
  }

  Dim dim_;
  Facts facts_;
  FlatSet<Symbol> known_;
  Sym start_;
};

struct IndexSetSplitting {
  static constexpr auto name = "IndexSetSplitting";
  static constexpr auto help = "Cuts an innermost range where its subscripts wrap around";
  static constexpr Phase phase = Phase::finish;

  struct Match {
    Cursor nest;
  };
  static auto pattern() {
    return match::unordered(&Match::nest).where([](const Op& op) {
      const Nest& nest = *op.as<Nest>();
      const auto jumps = [&](const Sym& subscript) {
        return !subscript.slope(nest.dims.back().index);
      };
      return is_straight(nest.body) && any_element(nest.body, [&](const Memlet& element) {
               return std::ranges::any_of(element.index, jumps);
             });
    });
  }

  static Verdict check(const Match& m) {
    Straightener straighten(m.nest, Symbol("start"));
    straighten(m.nest.body());
    return straighten.cuts.empty() ? refuse(m.nest->span(), "no subscript wraps at a known point")
                                   : cuts(m.nest);
  }

  static bool advise(const Match& m) { return !m.nest.dims().back().has_fewer_than(32); }

  static void apply(const Match& m, Rewriter& rw) {
    const Span& span = m.nest->span();
    Nest outer = m.nest.get<Nest>();
    const Dim dim = outer.dims.back();
    const Symbol start("start");
    const Symbol stop("stop");
    Straightener straighten(m.nest, start);
    const Dim piece{dim.index, max(dim.begin, start), min(dim.end, stop)};
    const Nest inner{outer.kind, {piece}, straighten(outer.body), outer.schedule, outer.order};

    Sym nearest = dim.end;
    for (const Sym& cut : straighten.cuts)
      nearest = min(nearest, select(cut > start, cut, dim.end));
    const Memlet next{Container::temporary("next", DType::i64)};
    const Region step({Op(Let{start, Expr(next)}, span), Op(Let{stop, Expr(nearest)}, span),
                       m.nest->with(inner), Op(Tasklet{next, Expr(Sym(stop))}, span)});
    const Dim pieces{Symbol("piece"), 0, std::ssize(straighten.cuts) + 1};
    outer.dims.pop_back();
    outer.body = Region({Op(Tasklet{next, Expr(dim.begin)}, span),
                         Op(Nest{Nest::Kind::loop, {pieces}, step}, span)},
                        {next.container});
    outer.dims.empty() ? rw.replace(m.nest, outer.body) : rw.replace(m.nest, outer);
  }
};

TRIODE_PLUGIN(IndexSetSplitting)

}  // namespace

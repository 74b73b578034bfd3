// Makes a symbol of an integer that is assigned once, so that conditions on it become facts.
//
//   t = rows[i]; if t < N { let k = t; ... }   =>   let t = rows[i]; if t < N { let k = t; ... }
//
// Arithmetic on symbols is taken not to overflow, while that on data wraps. So the integer must be
// made of symbols, or already serve as one.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct ScalarToSymbolPromotion {
  static constexpr auto name = "ScalarToSymbolPromotion";
  static constexpr auto help = "Makes a symbol of an integer that is assigned once";

  struct Match {
    Cursor assignment;
    Containers scalar;
    std::vector<Cursor> readers;

    const Expr& value() const { return assignment.get<Tasklet>().value; }
  };
  static auto pattern() {
    return match::scalar_assignment(&Match::assignment)
        .where([](const Op& op) { return op.as<Tasklet>()->value.dtype() == DType::i64; })
        .writes(match::temporary(&Match::scalar)
                    .starting_here()
                    .not_updated_here()
                    .not_changed_elsewhere()
                    .used_by_element()
                    .used_by(&Match::readers));
  }

  struct Params {
    std::vector<std::string> ignore;
  };
  static constexpr auto params =
      std::tuple{param("ignore", &Params::ignore, "names of scalars to leave as they are")};

  static Verdict check(const Match& m, const Params& p) {
    const Cursor& at = m.assignment;
    if (std::ranges::count(p.ignore, m.scalar->name()) > 0)
      return refuse(at->span(), "'{}' is to be ignored", *m.scalar);
    bool serves = m.value().symbolic() != nullptr;
    for (const Cursor& reader : m.readers)
      serves |= holds(*reader, [&](const Op& op) { return op.as<Let>() && op.loads(*m.scalar); });
    return serves ? legal : refuse(at->span(), "'{}' is no index, and may wrap around", *m.scalar);
  }

  static void apply(const Match& m, const Params&, Rewriter& rw) {
    const Symbol symbol(m.scalar->name());
    rw.replace(m.assignment, Let{symbol, m.value()});
    rw.replace_each(m.readers,
                    Remap().set_loads(*m.scalar, [&](const Index&) { return Expr(Sym(symbol)); }));
  }
};

TRIODE_PLUGIN(ScalarToSymbolPromotion)

}  // namespace

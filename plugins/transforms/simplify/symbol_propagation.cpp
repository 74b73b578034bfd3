// Replaces a symbol by its definition, once that needs no data.
//
//   let k = i + 1; B[k] = 0.0   =>   B[i + 1] = 0.0

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct SymbolPropagation {
  static constexpr auto name = "SymbolPropagation";
  static constexpr auto help = "Replaces a symbol by its definition";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor let;
  };
  static auto pattern() { return match::op<Let>(&Match::let); }

  static Verdict check(const Match& m) {
    const Let& let = m.let.get<Let>();
    return let.value.symbolic() ? legal : refuse(m.let->span(), "'{}' depends on data", let.symbol);
  }

  /// An expression that is not linear is easier to reason about, and to read, under a name.
  static bool advise(const Match& m) {
    const Sym* value = m.let.get<Let>().value.symbolic();
    if (value == nullptr) return false;
    const Sym simplest = m.let.facts().simplify(*value);
    return std::ranges::all_of(simplest.terms(), [](const Term& term) {
      return term.factors.size() == 1 && term.factors.front().kind() == Atom::Kind::symbol;
    });
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Let& let = m.let.get<Let>();
    const Sym value = m.let.facts().simplify(*let.value.symbolic());
    rw.replace_region(m.let,
                      Remap().set(let.symbol, value)(m.let.region().without(m.let.position())));
  }
};

TRIODE_PLUGIN(SymbolPropagation)
TRIODE_ALIAS(ConstantPropagation, SymbolPropagation)

}  // namespace
